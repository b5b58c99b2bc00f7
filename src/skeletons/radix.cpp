// The entry to the radix sort: picks the form that suits the device.

#include "skeletons/radix.hpp"

namespace metakern::detail {

unsigned radix_sort(const sort_request& request, unsigned from, type key, bool descending) {
    if (request.size < 2)
        return from;
    const skeleton::radix_job job{request, *queue_choice::current(), from, key, descending};
    const std::optional<unsigned> side =
        uses_tiles(skeleton::schedule_of(job.on)) ? radix_sort_in_tiles(job) : std::nullopt;
    return side ? *side : from == 2 ? from : radix_sort_in_chunks(job);
}

} // namespace metakern::detail
