#pragma once

#include <metakern/metakern.hpp>

namespace mk = metakern;

/// One work-group of Group work-items, a power of two, averages each row.
template <unsigned Group>
auto row_mean_kernel() {
    return mk::kernel("row_mean", {"in", "cols", "means"},
                      [](mk::span<const float> in, mk::val<std::size_t> cols, mk::span<float> means) {
                          const auto partial = mk::local_array<float>(Group, "partial");
                          const auto row = mk::group_id();
                          const auto lid = mk::local_id();
                          mk::var<float> total("total", 0);
                          mk::for_(lid, cols, Group, [&](auto col) { total += in[row * cols + col]; });
                          partial[lid] = total;
                          for (unsigned half = Group / 2; half > 0; half /= 2) { // a host loop unrolls
                              mk::local_barrier();
                              mk::if_(lid < half, [&] { partial[lid] += partial[lid + half]; });
                          }
                          mk::if_(lid == 0, [&] { means[row] = partial[0] / cols; });
                      });
}
