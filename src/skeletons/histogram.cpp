// Counts into local memory where the bins fit, and adds each group's counts to the result.

#include "skeletons/tuning.hpp"

#include <metakern/algorithm/histogram.hpp>

namespace metakern::detail {
namespace {

constexpr std::size_t local_bins = 4096;
/// A group counts in 32 bits.
constexpr std::size_t max_share = std::size_t{1} << 31U;

/// Adds to a 64-bit count with 32-bit atomics, which every device has.
void add_wide(const span<std::uint32_t>& halves, const position& bin, const skeleton::index32& amount) {
    if_(atomic_add(halves[2U * bin], amount) + amount < amount,
        [&] { atomic_add(halves[2U * bin + 1U], 1U); });
}

} // namespace

region count_bins(shape extent, std::size_t bins,
                  function_ref<handle(const position&, const position&)> bin) {
    using namespace skeleton;
    call c;
    const fragment bin_at = c.record(bin);
    const traits& found = c.prepare(extent, overlap::benign, true);
    region counts = zeroed_memory(c.on(), bins, kind::uint64);
    const std::size_t n = extent.size();
    if (n == 0 || bins == 0)
        return counts;
    c.join_rows();
    const bool flat = found.extent.rows == 1;
    const bool in_local = bins <= local_bins;
    const std::size_t group = c.plan().group_size;
    const std::size_t groups =
        std::clamp(divide_up(n, 16 * std::max(group, std::min(bins, local_bins))), divide_up(n, max_share),
                   std::max(c.plan().resident / group, divide_up(n, max_share)));
    const span<std::uint32_t> halves(c.bind("counts", {counts.buffer, 0, 2 * bins}, kind::uint32).node());
    // A CPU loses more in taking a packet apart than it gains in reading it.
    const unsigned lanes = flat && c.plan().gpu ? lanes_for(found, c.plan()) : 1;
    c.align_to_rows(lanes);
    const std::size_t stride = group * lanes;
    const position size = metakern::argument(n, "size");
    const position cols = metakern::argument(found.extent.cols, "cols");
    const position share = metakern::argument(divide_up(divide_up(n, groups), stride) * stride, "share");
    const position bin_count = metakern::argument(bins, "bins");
    c.launch("histogram", {flat, in_local, lanes}, groups, group, [&] {
        const auto count_share = [&](const auto& count) {
            const auto count_packet = [&](const position& i, unsigned width) {
                const any found_bins =
                    metakern::named("found_bins", flat ? c.evaluate(bin_at, 0U, i, width)[0]
                                                       : c.evaluate(bin_at, i / cols, i % cols)[0]);
                for (unsigned lane = 0; lane < width; ++lane) {
                    const position k = pick_lanes(found_bins, std::array{lane});
                    if_(k < bin_count, [&] { count(k); });
                }
            };
            const position begin = metakern::named("begin", metakern::min(group_id() * share, size));
            const position end = metakern::named("end", metakern::min(begin + share, size));
            const position packets_end =
                lanes == 1 ? begin : metakern::named("packets_end", end - (end - begin) % lanes);
            if (lanes > 1)
                for_(begin + local_id() * lanes, packets_end, stride,
                     [&](const position& i) { count_packet(i, lanes); });
            for_(packets_end + local_id(), end, group, [&](const position& i) { count_packet(i, 1); });
        };
        if (!in_local)
            return count_share([&](const position& k) { add_wide(halves, k, 1U); });
        const local_span<std::uint32_t> own = local_array<std::uint32_t>(local_bins, "own");
        const auto wait = [&] { group == 1 ? void() : local_barrier(); };
        for_(local_id(), bin_count, group, [&](const position& k) { own[k] = 0U; });
        wait();
        count_share([&](const position& k) { group == 1 ? ++own[k] : void(atomic_add(own[k], 1U)); });
        wait();
        for_(local_id(), bin_count, group,
             [&](const position& k) { if_(own[k] != 0U, [&] { add_wide(halves, k, own[k]); }); });
    });
    c.finish();
    return counts;
}

} // namespace metakern::detail
