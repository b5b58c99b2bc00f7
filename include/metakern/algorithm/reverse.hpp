#pragma once

#include <metakern/algorithm/transform.hpp>
#include <metakern/views.hpp>

namespace metakern {

/// Reverses `r` in place.
template <range R>
void reverse(R&& r) {
    auto&& front = detail::as_output(r);
    const auto back = reversed(r);
    detail::map_positions("reverse", {1, back.size() / 2}, detail::overlap::benign,
                          [&](const position&, const position& i) {
                              const auto low = detail::load_at(front, i);
                              const auto high = back.load(i);
                              detail::store_at(front, i, high);
                              back.store(i, low);
                          });
}
METAKERN_FORMS(reverse)

/// Copies `in`, last element first, to the start of `out`.
template <range In, detail::destination Out>
void reverse_copy(const In& in, Out&& out) {
    detail::transform_ranges("reverse_copy", detail::as_is, detail::as_output(out), reversed(in));
}
METAKERN_FORMS(reverse_copy)

} // namespace metakern
