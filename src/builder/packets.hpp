#pragma once

// Wide loads and stores, in the form that is quickest on each driver. The fallback is OpenCL C 1.2.

#include "ir/recorder.hpp"

namespace metakern::detail {

struct vendor {
    bool nvidia = false;
    bool pocl_cpu = false;
    node_id kept_share = 0; ///< the float share of streaming reads that stays in a GPU's cache
};

/// Consecutive elements from `array[index]` on. `flags` say whether they are aligned, or streaming: a load is
/// then fetched ahead or leaves the cache early, and a store bypasses the cache.
node_id load_packet(recorder& r, vendor target, node_id array, node_id index, type packet,
                    std::uint8_t flags);
void store_packet(recorder& r, vendor target, node_id array, node_id index, node_id packet,
                  std::uint8_t flags);

} // namespace metakern::detail
