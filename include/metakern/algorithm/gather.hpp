#pragma once

/// @file
/// Both wait, and throw if an index was out of range. Such an index touches no memory outside its range, and
/// the other elements are still written.

#include <metakern/algorithm/copy.hpp>
#include <metakern/views.hpp>

namespace metakern {

/// Sets out[i] = in[indices[i]]. Waits, and throws if an index was out of range.
template <range Indices, class In, detail::destination Out>
requires range<const In> || detail::is_iterator<In>
void gather(const Indices& indices, const In& in, Out&& out, place where = place::here()) {
    if constexpr (detail::is_iterator<In>)
        metakern::gather(indices, in.rest(), out, where);
    else
        detail::transform_ranges("gather", detail::as_is, detail::as_output(out),
                                 permuted(in, indices, where));
}
METAKERN_FORMS_WITH(gather, unchanged)

/// Sets out[indices[i]] = in[i]. Where an index repeats, one of its values wins. Waits and throws as gather()
/// does.
template <range In, detail::destination Indices, detail::destination Out>
void scatter(const In& in, const Indices& indices, Out&& out, place where = place::here()) {
    const auto& from = detail::as_range(in);
    const auto to = permuted(detail::as_output(out), detail::beside(from.size(), indices), where);
    detail::common_shape({1, from.size()}, {1, to.size()});
    detail::transform_ranges("scatter", detail::as_is, to, from);
}
METAKERN_FORMS_WITH(scatter, unchanged)

} // namespace metakern
