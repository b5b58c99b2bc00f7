#pragma once

#include <metakern/metakern.hpp>

namespace mk = metakern;

/// The steps, up to 255, until each point of [-2, 1] x [-1, 1] escapes.
inline auto mandelbrot_kernel() {
    return mk::kernel("mandelbrot", {"pixels", "width", "spacing"},
                      [](mk::span<std::uint8_t> pixels, mk::val<std::size_t> width, mk::val<float> spacing) {
                          const auto col = mk::global_id(0);
                          const auto row = mk::global_id(1);
                          const auto re = mk::named("re", col * spacing - 2);
                          const auto im = mk::named("im", row * spacing - 1);
                          mk::var<float> x("x", 0);
                          mk::var<float> y("y", 0);
                          mk::var<int> steps("steps", 0);
                          mk::while_([&] { return steps < 255 && x * x + y * y <= 4; },
                                     [&] {
                                         const auto next_x = mk::named("next_x", x * x - y * y + re);
                                         y = 2 * x * y + im;
                                         x = next_x;
                                         ++steps;
                                     });
                          pixels[row * width + col] = steps;
                      });
}
