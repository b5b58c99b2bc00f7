#pragma once

#include <metakern/metakern.hpp>

namespace mk = metakern;

/// Each group counts bytes in local memory, then adds its counts to the 256 global ones.
inline auto histogram_kernel() {
    return mk::kernel("count_bytes", {"bytes", "counts"},
                      [](mk::span<const std::uint8_t> bytes, mk::span<unsigned> counts) {
                          const auto own = mk::local_array<unsigned>(256, "own");
                          mk::for_(mk::local_id(), 256, mk::local_size(), [&](auto bin) { own[bin] = 0; });
                          mk::local_barrier();
                          mk::for_(mk::global_id(), bytes.size(), mk::global_size(),
                                   [&](auto i) { mk::atomic_add(own[bytes[i]], 1); });
                          mk::local_barrier();
                          mk::for_(mk::local_id(), 256, mk::local_size(),
                                   [&](auto bin) { mk::atomic_add(counts[bin], own[bin]); });
                      });
}
