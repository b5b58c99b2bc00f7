// The entry to the radix sort: picks the form that suits the device.

#include "skeletons/radix.hpp"

namespace metakern::detail {
namespace {

std::optional<unsigned> in_tiles(const skeleton::radix_job& job) {
    return uses_tiles(skeleton::schedule_of(job.on)) ? radix_sort_in_tiles(job) : std::nullopt;
}

} // namespace

unsigned radix_sort(const sort_request& request, type key, bool descending) {
    if (request.size < 2)
        return 0;
    const skeleton::radix_job job{request, *queue_choice::current(), 0, key, descending};
    const std::optional<unsigned> side = in_tiles(job);
    return side ? *side : radix_sort_in_chunks(job);
}

std::optional<unsigned> radix_sort_from_source(const sort_request& request, type key, bool descending) {
    return in_tiles({request, *queue_choice::current(), sort_request::source, key, descending});
}

} // namespace metakern::detail
