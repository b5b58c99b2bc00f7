#pragma once

/// @file
/// Functions across the lanes of a vec, on the host or the device.

#include <metakern/math.hpp>
#include <metakern/operators.hpp>

namespace metakern {

/// A vec, on the host or the device.
template <class V>
concept vec_value = expression<V> && !device_range<V> && (detail::lane_count<detail::plain_t<V>> > 1);

/// A vec of two to four floats or doubles.
template <class V>
concept geometric_value = vec_value<V> &&(detail::lane_count<detail::plain_t<V>> <= 4) &&
                          std::is_floating_point_v<detail::lane_t<detail::plain_t<V>>>;

/// The given lanes of `v`, in that order: `swizzle<2, 1, 0>(v)` is OpenCL's `v.zyx`. The lanes of a var or an
/// array element can be assigned.
template <unsigned... Lane, class V>
requires vec_value<std::remove_cvref_t<V>>
auto swizzle(V&& v) {
    using whole = detail::plain_t<V>;
    using part = detail::with_lanes_t<detail::lane_t<whole>, sizeof...(Lane)>;
    static_assert(((Lane < detail::lane_count<whole>)&&...), "metakern: this vec has no such lane");
    if constexpr (!device_value<std::remove_cvref_t<V>>) {
        return part{v[Lane]...};
    } else {
        const detail::handle node = detail::swizzle(v.metakern_node, std::array{Lane...});
        if constexpr (std::is_same_v<V, ref<whole>>)
            return ref<part>(node);
        else if constexpr (std::is_same_v<V, var<whole>&>)
            return var<part>(node);
        else if constexpr (std::is_same_v<std::remove_cvref_t<V>, var<whole>>)
            return val<part>(var<part>(node));
        else
            return val<part>(node);
    }
}

/// Whether any lane of a comparison of vecs holds.
template <vec_value V>
auto any(const V& mask) {
    if constexpr (device_value<V>) {
        return val<bool>(detail::builtin("any", detail::signature::lane_test, {detail::lowered(mask)}));
    } else {
        bool found = false;
        for (unsigned lane = 0; lane < detail::lane_count<V>; ++lane)
            found = found || mask[lane];
        return found;
    }
}

/// Whether every lane of a comparison of vecs holds.
template <vec_value V>
auto all(const V& mask) {
    return !any(!mask);
}

/// The dot product of two vecs.
template <geometric_value A, geometric_value B>
auto dot(const A& a, const B& b) {
    using product = detail::plain_t<decltype(a * b)>;
    if constexpr (detail::on_device<A, B>) {
        return val<detail::lane_t<product>>(
            detail::builtin("dot", detail::signature::geometric, {detail::lowered(a), detail::lowered(b)}));
    } else {
        detail::lane_t<product> total = 0;
        for (unsigned lane = 0; lane < detail::lane_count<product>; ++lane)
            total += (a * b)[lane];
        return total;
    }
}

/// The cross product of the first three lanes. A fourth lane is 0.
template <geometric_value A, geometric_value B>
auto cross(const A& a, const B& b) {
    using product = detail::plain_t<decltype(a * b)>;
    static_assert(detail::lane_count<product> >= 3, "metakern: cross takes vecs of three or four lanes");
    if constexpr (detail::on_device<A, B>)
        return val<product>(
            detail::builtin("cross", detail::signature::real, {detail::lowered(a), detail::lowered(b)}));
    else
        return product{a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// The Euclidean length.
template <geometric_value V>
auto length(const V& v) {
    using lane = detail::lane_t<detail::plain_t<V>>;
    if constexpr (device_value<V>) {
        return val<lane>(detail::builtin("length", detail::signature::geometric, {detail::lowered(v)}));
    } else {
        lane total = 0;
        for (unsigned k = 0; k < detail::lane_count<V>; ++k)
            total = std::hypot(total, v[k]);
        return total;
    }
}

/// The Euclidean distance.
template <geometric_value A, geometric_value B>
auto distance(const A& a, const B& b) {
    return length(a - b);
}

/// `v` scaled to length 1. A zero vec stays zero.
template <geometric_value V>
auto normalize(const V& v) {
    if constexpr (device_value<V>)
        return val<detail::plain_t<V>>(
            detail::builtin("normalize", detail::signature::real, {detail::lowered(v)}));
    else
        return length(v) == 0 ? v : v / length(v);
}

} // namespace metakern
