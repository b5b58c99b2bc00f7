#pragma once

/// @file
/// Views that rearrange ranges without a copy. Each is writable where its sources are.

#include <metakern/expression.hpp>

namespace metakern {

/// See reversed().
template <class View>
class reversed_view : public view_base<reversed_view<View>, typename View::value_type> {
public:
    /// That of the base.
    using value_type = typename View::value_type;

    /// Keeps a copy of the view `base`, and so shares its elements.
    explicit reversed_view(const View& base) : base_(base) {}
    METAKERN_ASSIGNS_ELEMENTS(reversed_view)

    /// That of the base.
    [[nodiscard]] std::size_t size() const { return base_.size(); }
    /// @{ Records an access to the base's element `size() - 1 - i`. See view_base.
    [[nodiscard]] val<value_type> load(const position& i) const { return detail::load_at(base_, mirror(i)); }
    void store(const position& i, const val<value_type>& x) const requires writable_range<View> {
        detail::store_at(base_, mirror(i), x);
    }
    /// @}

private:
    [[nodiscard]] position mirror(const position& i) const { return argument(size() - 1, "last") - i; }

    View base_;
};

/// The elements of `r` from last to first.
template <range R>
auto reversed(R&& r) {
    detail::check_borrowable<R>();
    return reversed_view<detail::view_t<R>>(detail::view_of(r));
}

/// See strided().
template <class View>
class strided_view : public view_base<strided_view<View>, typename View::value_type> {
public:
    /// That of the base.
    using value_type = typename View::value_type;

    /// Shares the elements of `base`. Throws unless `step` is at least 1.
    strided_view(const View& base, std::size_t step) : base_(base), step_(step) {
        if (std::ptrdiff_t(step) <= 0)
            detail::fail("the step of a strided view must be at least 1; to go backwards, use mk::reversed");
    }
    METAKERN_ASSIGNS_ELEMENTS(strided_view)

    /// The base's size over the step, rounded up.
    [[nodiscard]] std::size_t size() const { return base_.empty() ? 0 : (base_.size() - 1) / step_ + 1; }
    /// @{ Records an access to the base's element `i * step`. See view_base.
    [[nodiscard]] val<value_type> load(const position& i) const {
        return detail::load_at(base_, i * argument(step_, "stride"));
    }
    void store(const position& i, const val<value_type>& x) const requires writable_range<View> {
        detail::store_at(base_, i * argument(step_, "stride"), x);
    }
    /// @}

private:
    View base_;
    std::size_t step_;
};

/// Elements 0, step, 2 * step, ... of `r`.
template <range R>
auto strided(R&& r, std::size_t step) {
    detail::check_borrowable<R>();
    return strided_view<detail::view_t<R>>(detail::view_of(r), step);
}

/// See permuted().
template <class View, class Indices>
class permuted_view : public view_base<permuted_view<View, Indices>, typename View::value_type> {
    static_assert(std::is_integral_v<typename Indices::value_type>,
                  "metakern: indices must be integers: convert them with mk::cast<int>");

public:
    /// That of the base.
    using value_type = typename View::value_type;

    /// Shares the elements of both views. Throws if there are indices, and `base` is empty.
    permuted_view(const View& base, const Indices& indices, place where)
        : base_(base), indices_(indices), where_(where) {
        if (base.empty() && !indices.empty())
            detail::fail("an index is out of range: the range that it indexes is empty");
    }
    METAKERN_ASSIGNS_ELEMENTS(permuted_view)

    /// The number of indices.
    [[nodiscard]] std::size_t size() const { return indices_.size(); }
    /// @{ Records an access to `base[indices[i]]`. A bad index reads element 0 or stores nothing, and makes
    /// the call throw.
    [[nodiscard]] val<value_type> load(const position& i) const {
        const position index = detail::load_at(indices_, i);
        return detail::load_at(base_, select(valid(index), index, literal(0U)));
    }
    void store(const position& i, const val<value_type>& x) const requires writable_range<View> {
        const position index = detail::load_at(indices_, i);
        if_(
            valid(index), [&] { detail::store_at(base_, index, x); }, where_);
    }
    /// @}

private:
    [[nodiscard]] val<bool> valid(const position& index) const {
        return val<bool>(
            detail::in_bounds(index.metakern_node, argument(base_.size(), "bound").metakern_node, where_));
    }

    View base_;
    Indices indices_;
    place where_;
};

/// The elements `r[indices[i]]`. A call that uses it waits, and throws if an index was out of range; such an
/// index touches no memory outside `r`.
template <range R, range Indices>
auto permuted(R&& r, Indices&& indices, place where = place::here()) {
    detail::check_borrowable<R, Indices>();
    return permuted_view<detail::view_t<R>, detail::view_t<Indices>>(detail::view_of(r),
                                                                     detail::view_of(indices), where);
}

/// See zip().
template <class... Views>
class zip_view : public detail::aligned_operands<zip_view<Views...>,
                                                 std::tuple<typename Views::value_type...>, Views...> {
public:
    /// One element of each view.
    using value_type = std::tuple<typename Views::value_type...>;

    /// Shares the elements of the views. Throws unless their shapes agree.
    explicit zip_view(const Views&... views) : zip_view::aligned_operands(views...) {}
    METAKERN_ASSIGNS_ELEMENTS(zip_view)

    /// Records a read of each view, at an index or at a row and column.
    template <std::same_as<position>... Position>
    [[nodiscard]] val<value_type> load(const Position&... at) const {
        return this->combine([](const auto&... x) { return make<value_type>(x...); }, at...);
    }
    /// @{ Records a store of each member of `x` to its view.
    void store(const position& i, const val<value_type>& x) const requires(writable_range<Views>&&...) {
        scatter(x, i);
    }
    void store(const position& row, const position& col, const val<value_type>& x) const
        requires(writable_range<Views>&&...) {
        scatter(x, row, col);
    }
    /// @}

private:
    void scatter(const val<value_type>& x, const auto&... at) const {
        [&]<std::size_t... I>(std::index_sequence<I...>) {
            const auto put = [&](const auto& view, const auto& part) { detail::store_at(view, at..., part); };
            (put(std::get<I>(this->operands_), get<I>(x)), ...);
        }
        (std::index_sequence_for<Views...>{});
    }
};

/// Tuples of the elements of ranges of one shape.
template <range... R>
auto zip(R&&... r) {
    detail::check_borrowable<R...>();
    return zip_view<detail::view_t<R>...>(detail::view_of(r)...);
}

/// See counting().
template <number T>
class counting_view : public view_base<counting_view<T>, T> {
public:
    /// The numbers below `count`, which T should be able to hold.
    explicit counting_view(std::size_t count) : count_(count) {}

    /// The `count` that it was made with.
    [[nodiscard]] std::size_t size() const { return count_; }
    /// `i` as a T. It touches no memory.
    [[nodiscard]] val<T> load(const position& i) const { return i; }

private:
    std::size_t count_;
};

/// The numbers 0 to `count` - 1, as T, with no memory behind them.
template <number T = std::size_t>
counting_view<T> counting(std::size_t count) {
    return counting_view<T>(count);
}

} // namespace metakern
