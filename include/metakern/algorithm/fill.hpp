#pragma once

#include <metakern/algorithm/transform.hpp>

namespace metakern {

/// Sets every element of `r` to `value`.
template <range R>
void fill(R&& r, const element_t<R>& value) {
    auto&& out = detail::as_output(r);
    const auto element = [&](const position&, const position&) { return argument(value, "value"); };
    detail::repeatable([&] { detail::generate<0>("fill", {}, out, element); }, out, value);
}
METAKERN_FORMS(fill)

/// Sets element i of `r` to `start + i`.
template <range R>
void iota(R&& r, const element_t<R>& start = {}) {
    using T = element_t<R>;
    static_assert(number<T>, "metakern: iota fills ranges of numbers");
    // Unsigned arithmetic wraps where signed would be undefined.
    using counter = std::conditional_t<std::is_floating_point_v<T>, T,
                                       std::conditional_t<(sizeof(T) > 4), std::uint64_t, std::uint32_t>>;
    auto&& out = detail::as_output(r);
    detail::generate<1>("iota", {1, out.size()}, out, [&](const position&, const position& i) {
        return argument(counter(start), "start") + val<counter>(i);
    });
}
METAKERN_FORMS(iota)

} // namespace metakern
