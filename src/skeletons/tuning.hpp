#pragma once

// Choices that the skeletons share.

#include <metakern/atomic.hpp>
#include <metakern/math.hpp>
#include <metakern/skeleton.hpp>
#include <metakern/work_item.hpp>

#include <algorithm>
#include <bit>

namespace metakern::skeleton {

using index32 = val<std::uint32_t>;

inline constexpr unsigned max_lanes = 16;
/// The local memory in which a GPU tile gathers what it writes.
inline constexpr std::size_t gpu_tile_bytes = std::size_t{32} << 10U;

/// Whether kernels that share tiles among a large group suit the device.
inline bool uses_tiles(const schedule& plan) {
    return plan.gpu && plan.group_size >= warp::size;
}

/// Whether so many positions give every part of a GPU work, even in large tiles.
inline bool is_plenty(std::size_t positions, const schedule& plan) {
    return positions >= 4 * plan.resident;
}

/// How many positions one widened step covers; 1 where widening is impossible or would not pay.
inline unsigned lanes_for(const traits& found, const schedule& plan) {
    // A GPU coalesces scalar gathers, and runs divergent lanes apart, better than widened ones.
    const bool pays = plan.gpu ? !found.has_gathers && !found.has_divergent_loops
                               : !found.has_gathers || found.has_maths || found.has_loops;
    if (!found.widenable || !pays)
        return 1;
    const std::size_t element = found.bytes == 0 ? 4 : found.widest;
    return unsigned(std::clamp<std::size_t>(std::bit_floor(plan.packet_bytes / element), 1,
                                            plan.gpu && found.has_maths ? 4 : max_lanes));
}

/// Whether a CPU's stores at so many positions should bypass the cache.
inline bool streaming_pays(std::size_t positions, unsigned lanes, const traits& found, const schedule& plan) {
    return lanes > 1 && plan.stream_bytes != 0 && !found.updates_in_place &&
           positions * found.bytes > plan.stream_bytes;
}

/// Where this work-item starts in its group's tile, if each team takes `items` runs of one item for each
/// member.
inline index32 start_in_tile(const index32& member, unsigned items) {
    return (index32(local_id()) - member) * items + member;
}

/// How many CPU work-items share `positions`. Waking another core costs about as much as the least that each
/// gets.
inline std::size_t cpu_items_for(std::size_t positions, const traits& found, const schedule& plan) {
    // Work is counted in bytes moved within the cache. A scalar instruction takes about as long as eight.
    constexpr std::size_t least_work = std::size_t{1} << 20U;
    constexpr std::size_t loop_work = 1024; // nothing tells how long a loop runs
    const std::size_t work = found.bytes + 1 + found.cost * (found.widenable && !found.has_gathers ? 1 : 8) +
                             (found.has_loops || found.has_divergent_loops ? loop_work : 0);
    return std::clamp<std::size_t>(positions / divide_up(least_work, work), 1, plan.resident);
}

} // namespace metakern::skeleton
