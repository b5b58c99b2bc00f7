#pragma once

/// @file
/// What a range is, and how the library reads and writes one.

#include <metakern/control.hpp>
#include <metakern/detail/checks.hpp>
#include <metakern/detail/functors.hpp>
#include <metakern/detail/memory.hpp>

namespace metakern {

/// A position in a range, on the device.
using position = val<std::size_t>;

/// A contiguous host container or span of a storable type.
template <class R>
concept host_range = !device_range<R> && requires(R & r) {
    requires storable<std::remove_pointer_t<decltype(std::data(r))>>;
    { std::size(r) } -> std::convertible_to<std::size_t>;
};

/// What algorithms take: a device range, or host data.
template <class R>
concept range = device_range<R> || host_range<R>;

/// A device range whose elements follow one another in one buffer.
template <class R>
concept contiguous_range = device_range<R> && requires(const R& r) {
    { r.memory() } -> std::same_as<const detail::region&>;
};

template <class T>
class host_view;

namespace detail {

template <class R>
using bare = std::remove_cvref_t<R>;

/// A device range as it is, and host data as a view.
template <range R>
decltype(auto) as_range(R& r) {
    if constexpr (device_range<R>)
        return (r);
    else
        return host_view<std::remove_pointer_t<decltype(std::data(r))>>(std::data(r), std::size(r));
}

/// What a view keeps of `r`: a container's view, or a copy of a view.
template <range R>
auto view_of(R& r) {
    if constexpr (requires { r.view(); })
        return r.view();
    else
        return as_range(r);
}

template <class R>
using view_t = decltype(view_of(std::declval<R&>()));

/// 0 for a scalar, 1 for a vector, 2 for a matrix.
template <class R>
inline constexpr unsigned rank_of = range<R> ? 1 : 0;
template <device_range R>
inline constexpr unsigned rank_of<R> = bare<R>::rank;

/// The channels of an image; 0 for anything else.
template <class R>
inline constexpr unsigned channels_of = 0;
template <device_range R>
inline constexpr unsigned channels_of<R> = bare<R>::channels;

template <class R>
inline constexpr unsigned scalars_per_pixel = channels_of<R> == 0 ? 1 : channels_of<R>;

} // namespace detail

/// The element type of a range.
template <range R>
using element_t = typename detail::view_t<R>::value_type;

/// A range whose elements can be assigned.
template <class R>
concept writable_range = range<R> &&(
    requires(detail::view_t<R> v, position i, val<element_t<R>> x) { v.store(i, x); } ||
    requires(detail::view_t<R> v, position i, val<element_t<R>> x) { v.store(i, i, x); });

namespace detail {

template <class R>
shape shape_of(const R& r) {
    if constexpr (rank_of<R> == 0)
        return {shape::any, shape::any};
    else if constexpr (rank_of<R> == 1)
        return {1, r.size()};
    else
        return {r.rows(), r.cols() == shape::any ? shape::any : r.cols() * scalars_per_pixel<R>};
}

template <class... R>
shape joint_shape(const R&... r) {
    constexpr bool has_vector = ((rank_of<R> == 1) || ...);
    static_assert(!(has_vector && ((rank_of<R> == 2) || ...)),
                  "metakern: a vector meets a matrix: broadcast it with mk::per_row(v) or mk::per_col(v)");
    shape joint{shape::any, shape::any};
    ((joint = joint == shape_of(r) ? joint : common_shape(joint, shape_of(r))), ...);
    return ((rank_of<R> == 0) && ...) ? shape{1, 1} : joint;
}

/// Element (row, col) of an operand. A vector has one row, and a scalar is the same everywhere.
template <class R>
auto load_at(const R& r, const position& row, const position& col) {
    if constexpr (rank_of<R> == 2)
        return val<typename R::value_type>(r.load(row, col));
    else if constexpr (device_range<R>)
        return val<typename R::value_type>(r.load(rank_of<R> == 0 ? position(literal(0)) : col));
    else if constexpr (storable<R>)
        return metakern::argument(r);
    else
        return val<plain_t<R>>(r);
}

/// Element `i`, counting a matrix row by row.
template <class R>
auto load_at(const R& r, const position& i) {
    if constexpr (rank_of<R> == 2 && !contiguous_range<R>) {
        const position width = metakern::argument(shape_of(r).cols, "width");
        return load_at(r, i / width, i % width);
    } else if constexpr (rank_of<R> == 2) {
        return load_at(r.flat(), i);
    } else {
        return load_at(r, i, i);
    }
}

template <class R, class V>
void store_at(R&& r, const position& i, const V& x) {
    if constexpr (rank_of<R> == 2 && !contiguous_range<R>) {
        const position width = metakern::argument(shape_of(r).cols, "width");
        r.store(i / width, i % width, val<element_t<R>>(x));
    } else if constexpr (rank_of<R> == 2) {
        store_at(r.flat(), i, x);
    } else {
        r.store(i, val<element_t<R>>(x));
    }
}

template <class R, class V>
void store_at(R&& r, const position& row, const position& col, const V& x) {
    if constexpr (rank_of<R> == 2)
        r.store(row, col, val<element_t<R>>(x));
    else
        store_at(r, col, x);
}

/// A view borrows host memory, so that memory must outlive the statement.
template <class... R>
constexpr void check_borrowable() {
    static_assert(((!host_range<R> || std::is_lvalue_reference_v<R> ||
                    std::ranges::enable_borrowed_range<bare<R>>)&&...),
                  "metakern: a view of a temporary host container would dangle: name the container, or wrap "
                  "it in mk::vector");
}

/// Traces a user's function. Its host numbers are literals if it captures nothing, and arguments otherwise.
template <class F, class... T>
auto invoke(const F& f, const val<T>&... x) {
    if constexpr (!std::is_invocable_v<decltype(generic(f)), const val<T>&...>) {
        static_assert(never<F>, "metakern: the function must take one 'auto' or mk::val<T> for each input, "
                                "and must not be mutable");
        return val<dynamic>();
    } else if constexpr (!expression<decltype(generic(f)(x...))>) {
        static_assert(never<F>, "metakern: the function must return a number, a vec, a tuple, or a struct "
                                "adapted with METAKERN_STRUCT");
        return val<dynamic>();
    } else {
        const number_mode mode(std::is_empty_v<F>);
        return val<plain_t<decltype(generic(f)(x...))>>(generic(f)(x...));
    }
}

template <class F, class... T>
using invoke_t =
    typename decltype(detail::invoke(std::declval<const F&>(), std::declval<const val<T>&>()...))::value_type;

} // namespace detail

/// The queue on which an algorithm over these ranges would run.
template <range... R>
queue queue_of(const R&... r) {
    return detail::queue_for([&](const detail::handle& node) {
        const position i(node);
        (detail::load_at(detail::as_range(r), i, i), ...);
    });
}

} // namespace metakern
