#pragma once

/// @file
/// Lazy elementwise expressions.

#include <metakern/slice.hpp>

namespace metakern {
namespace detail {

template <class... R>
inline constexpr unsigned joint_rank = largest<rank_of<R>...>;
template <class... R>
inline constexpr unsigned joint_channels = largest<channels_of<R>...>;

/// What an expression keeps of an operand: a view, or a number.
template <class X>
auto keep(X& x) {
    if constexpr (range<X>)
        return view_of(x);
    else
        return x;
}

template <class X>
using loaded_t =
    typename decltype(load_at(std::declval<const X&>(), std::declval<const position&>()))::value_type;

/// Operands of one shape, read at the same position.
template <class Derived, class T, class... Operands>
class aligned_operands : public view_base<Derived, T, joint_rank<Operands...>, joint_channels<Operands...>> {
    static_assert(((channels_of<Operands> == 0 || channels_of<Operands> == joint_channels<Operands...>)&&...),
                  "metakern: these images have different numbers of channels");

public:
    explicit aligned_operands(const Operands&... inputs)
        : operands_(inputs...), shape_(joint_shape(inputs...)) {}

    [[nodiscard]] std::size_t size() const {
        check_definite(shape_);
        return shape_.size();
    }
    [[nodiscard]] std::size_t rows() const { return shape_.rows; }
    [[nodiscard]] std::size_t cols() const {
        return shape_.cols == shape::any ? shape::any : shape_.cols / scalars_per_pixel<aligned_operands>;
    }

    void metakern_add_to(call_signature& signature) const {
        std::apply([&](const Operands&... x) { (add_to(signature, x), ...); }, operands_);
    }

protected:
    /// `f` of each operand's element. Braces fix the order of the loads under any compiler.
    template <class F, class... Position>
    auto combine(const F& f, const Position&... at) const {
        return std::apply(
            [&](const Operands&... x) {
                return std::apply(f, std::tuple<val<loaded_t<Operands>>...>{load_at(x, at...)...});
            },
            operands_);
    }

    std::tuple<Operands...> operands_;

private:
    shape shape_;
};

} // namespace detail

/// `f` of its operands' elements, computed where it is read. Operators, maths functions and map() return one.
template <class F, class... Operands>
class map_view
    : public detail::aligned_operands<map_view<F, Operands...>,
                                      detail::invoke_t<F, detail::loaded_t<Operands>...>, Operands...> {
public:
    /// Copies `f` and the views. Throws unless their shapes agree.
    map_view(const F& f, const Operands&... inputs) : map_view::aligned_operands(inputs...), f_(f) {}

    /// Records `f` of the operands' elements at an index, or at a row and column.
    template <std::same_as<position>... Position>
    [[nodiscard]] auto load(const Position&... at) const {
        return this->combine([this](const auto&... x) { return detail::invoke(f_, x...); }, at...);
    }

private:
    F f_;
};

namespace detail {

template <class T>
inline constexpr std::size_t signature_size<vector_view<T>> = 1;
template <class Op, class... Operands>
inline constexpr std::size_t signature_size<map_view<applied<Op>, Operands...>> = (signature_size<Operands> +
                                                                                   ...);

template <class F, class... Operands>
auto lazy(const F& f, const Operands&... inputs) {
    return map_view<F, decltype(keep(inputs))...>(f, keep(inputs)...);
}

/// Calls `use(last, others...)`.
template <class Use, class... Args>
decltype(auto) with_last_first(const Use& use, Args&&... args) {
    return [&]<std::size_t... I>(std::index_sequence<I...>, auto all)->decltype(auto) {
        return use(std::get<sizeof...(I)>(all), std::get<I>(all)...);
    }
    (std::make_index_sequence<sizeof...(Args) - 1>{}, std::tie(args...));
}

} // namespace detail

/// `map(r..., f)`: the lazy range of `f(r[i]...)`.
template <range First, class... Rest>
requires(sizeof...(Rest) > 0) auto map(First&& first, Rest&&... rest) {
    detail::check_borrowable<First, Rest...>();
    return detail::with_last_first([](const auto& f, const auto&... r) { return detail::lazy(f, r...); },
                                   first, rest...);
}

} // namespace metakern
