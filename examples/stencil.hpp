#pragma once

#include <metakern/metakern.hpp>

namespace mk = metakern;

/// One step of heat diffusion. Launch it over the interior.
inline auto stencil_kernel() {
    return mk::kernel("diffuse", {"in", "out", "cols"},
                      [](mk::span<const float> in, mk::span<float> out, mk::val<std::size_t> cols) {
                          const auto i = mk::named("i", mk::global_id(1) * cols + mk::global_id(0));
                          out[i] = 0.2F * (in[i] + in[i - 1] + in[i + 1] + in[i - cols] + in[i + cols]);
                      });
}
