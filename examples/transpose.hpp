#pragma once

#include <metakern/metakern.hpp>

namespace mk = metakern;

/// Groups of `tile` x `tile` pass a tile through local memory, so that both reads and writes run along rows.
inline auto transpose_kernel(unsigned tile) {
    return mk::kernel("transpose", {"in", "out", "rows", "cols"},
                      [tile](mk::span<const float> in, mk::span<float> out, mk::val<std::size_t> rows,
                             mk::val<std::size_t> cols) {
                          const unsigned pitch = tile + 1; // keeps a column off one bank
                          const auto block = mk::local_array<float>(std::size_t{tile} * pitch, "block");
                          const auto x = mk::local_id(0);
                          const auto y = mk::local_id(1);
                          const auto left = mk::named("left", mk::group_id(0) * tile);
                          const auto top = mk::named("top", mk::group_id(1) * tile);
                          mk::if_(top + y < rows && left + x < cols,
                                  [&] { block[y * pitch + x] = in[(top + y) * cols + left + x]; });
                          mk::local_barrier();
                          mk::if_(left + y < cols && top + x < rows,
                                  [&] { out[(left + y) * rows + top + x] = block[x * pitch + y]; });
                      });
}
