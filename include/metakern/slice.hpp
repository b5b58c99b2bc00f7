#pragma once

/// @file
/// The views that hold memory: consecutive elements on a device, and on the host.

#include <metakern/detail/repeat.hpp>
#include <metakern/view.hpp>

namespace metakern {
namespace detail {

template <class T>
val<T> load_from(const region& memory, const position& i, bool read_only) {
    return val<T>(element(bind(memory, metakern::type_of<T>(), role::input, read_only), i.metakern_node, {}));
}

template <class T>
void store_to(const handle& array, const position& i, const val<T>& x) {
    assign(element(array, i.metakern_node, {}), operation::none, x.metakern_node, {});
}

template <class T>
void store_to(const region& memory, const position& i, const val<T>& x) {
    store_to(bind(memory, metakern::type_of<T>(), role::output, false), i, x);
}

} // namespace detail

/// Consecutive elements of a vector, whose storage it keeps alive. A `vector_view<const T>` is read-only.
template <class T>
class vector_view : public view_base<vector_view<T>, std::remove_const_t<T>> {
public:
    /// T without const.
    using value_type = std::remove_const_t<T>;

    /// Empty, with no storage.
    vector_view() = default;
    /// @private
    explicit vector_view(detail::region memory) : memory_(std::move(memory)) {}
    /// Views a whole vector, or makes a view read-only.
    template <contiguous_range R>
    requires(!std::is_same_v<detail::bare<R>, vector_view>) &&
        std::is_same_v<typename detail::bare<R>::value_type, value_type> &&
        (std::is_const_v<T> || writable_range<R>)vector_view(R&& r) : memory_(r.memory()) {}
    METAKERN_ASSIGNS_ELEMENTS(vector_view)

    /// The number of elements, fixed when the view was made.
    [[nodiscard]] std::size_t size() const { return memory_.count; }
    /// @private
    [[nodiscard]] const detail::region& memory() const { return memory_; }
    /// @{ Records an access to element `i`. See view_base.
    [[nodiscard]] val<value_type> load(const position& i) const {
        return detail::load_from<value_type>(memory_, i, std::is_const_v<T>);
    }
    void store(const position& i, const val<value_type>& x) const requires(!std::is_const_v<T>) {
        detail::store_to(memory_, i, x);
    }
    /// @}

private:
    detail::region memory_;
};

/// Host memory as an algorithm's operand. A device that shares the host's memory uses it in place.
template <class T>
class host_view : public view_base<host_view<T>, std::remove_const_t<T>> {
public:
    /// T without const.
    using value_type = std::remove_const_t<T>;

    /// Borrows `count` elements, which must outlive every use of the view.
    host_view(T* data, std::size_t count) : data_(data), count_(count) {}
    METAKERN_ASSIGNS_ELEMENTS(host_view)

    /// The borrowed memory.
    [[nodiscard]] T* data() const { return data_; }
    /// The number of elements.
    [[nodiscard]] std::size_t size() const { return count_; }
    /// @{ Records an access to element `i`, and makes the memory an operand of the call. See view_base.
    [[nodiscard]] val<value_type> load(const position& i) const {
        return val<value_type>(detail::element(bound(detail::role::input), i.metakern_node, {}));
    }
    void store(const position& i, const val<value_type>& x) const requires(!std::is_const_v<T>) {
        detail::store_to(bound(detail::role::output), i, x);
    }
    /// @}

private:
    [[nodiscard]] detail::handle bound(detail::role use) const {
        return detail::bind_host(data_, count_, type_of<value_type>(), use);
    }

    T* data_;
    std::size_t count_;
};

/// Consecutive elements of a view that is not contiguous.
template <class View>
class slice_view : public view_base<slice_view<View>, typename View::value_type> {
public:
    /// That of the base.
    using value_type = typename View::value_type;

    /// Elements [first, first + count) of `base`. Unlike view_base::slice(), it checks no bounds.
    slice_view(const View& base, std::size_t first, std::size_t count)
        : base_(base), first_(first), count_(count) {}
    METAKERN_ASSIGNS_ELEMENTS(slice_view)

    /// The `count` that it was made with.
    [[nodiscard]] std::size_t size() const { return count_; }
    /// @{ Records an access to the base's element `first + i`. See view_base.
    [[nodiscard]] val<value_type> load(const position& i) const {
        return detail::load_at(base_, argument(first_, "first") + i);
    }
    void store(const position& i, const val<value_type>& x) const requires writable_range<View> {
        detail::store_at(base_, argument(first_, "first") + i, x);
    }
    /// @}
    /// @private
    [[nodiscard]] slice_view part(std::size_t first, std::size_t count) const {
        return {base_, first_ + first, count};
    }

private:
    View base_;
    std::size_t first_;
    std::size_t count_;
};

namespace detail {

template <class View>
inline constexpr bool is_host_view = false;
template <class T>
inline constexpr bool is_host_view<host_view<T>> = true;
template <class View>
inline constexpr bool is_slice_view = false;
template <class View>
inline constexpr bool is_slice_view<slice_view<View>> = true;

/// The element type of R, const where R is read-only.
template <class R>
using viewed_t = std::conditional_t<writable_range<R>, element_t<R>, const element_t<R>>;

template <class View>
auto slice_of(const View& view, std::size_t first, std::size_t count) {
    check_slice(first, count, view.size());
    if constexpr (contiguous_range<View>)
        return vector_view<viewed_t<View>>(view.memory().part(first, count));
    else if constexpr (is_host_view<View>)
        return View(view.data() + first, count);
    else if constexpr (is_slice_view<View>)
        return view.part(first, count);
    else
        return slice_view<View>(view, first, count);
}

} // namespace detail

/// Splits `r` into `parts` slices of about equal size. Where `r` starts at the device's base alignment, each
/// does, and so can be passed to a hand-written kernel.
template <contiguous_range R>
auto split_aligned(R&& r, std::size_t parts) {
    if (parts == 0)
        detail::fail("a range cannot be split into 0 parts");
    const std::size_t alignment = r.memory().home().device().base_alignment();
    std::size_t step = 1;
    while (step * sizeof(element_t<R>) % alignment != 0)
        step *= 2;
    const std::size_t share = ((r.size() + parts - 1) / parts + step - 1) / step * step;
    std::vector<decltype(r.slice(0, 0))> slices;
    slices.reserve(parts);
    for (std::size_t first = 0; slices.size() < parts; first += slices.back().size())
        slices.push_back(r.slice(first, r.size() - first < share ? r.size() - first : share));
    return slices;
}

} // namespace metakern
