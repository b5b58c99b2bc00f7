#pragma once

#include <metakern/convert.hpp>
#include <metakern/vector.hpp>

namespace metakern {

/// Sets out[i] = a[i] + b[i].
template <range A, range B, detail::destination Out>
void add(const A& a, const B& b, Out&& out) {
    detail::repeatable(
        [&] {
            detail::transform_ranges("add", std::plus<>{}, detail::as_output(out), detail::as_range(a),
                                     detail::as_range(b));
        },
        out, a, b);
}

/// The sums of two host ranges, as a host vector of their common type. `add<float>(a, b)` computes in float.
template <class Compute = void, host_range A, host_range B>
auto add(const A& a, const B& b) {
    using T = std::common_type_t<element_t<const A>, element_t<const B>>;
    const auto x = detail::as_range(a);
    const auto y = detail::as_range(b);
    std::vector<T> sums(detail::joint_shape(x, y).size());
    if constexpr (std::is_void_v<Compute>) {
        metakern::add(x, y, sums);
    } else if (const queue on = queue_of();
               on.device().info().shares_host_memory && on.device().info().has_doubles) {
        metakern::copy(cast<Compute>(cast<Compute>(x) + cast<Compute>(y)), sums);
    } else {
        vector<Compute> total(on, x);
        total += vector<Compute>(on, y);
        metakern::copy(total, sums);
    }
    return sums;
}

/// The sums of two device ranges, in a new vector of their common type.
template <device_range A, device_range B>
auto add(const A& a, const B& b) {
    return vector<std::common_type_t<element_t<const A>, element_t<const B>>>(a + b);
}
METAKERN_FORMS(add)

} // namespace metakern
