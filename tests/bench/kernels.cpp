// The examples' kernels beside the same kernels in hand-written OpenCL C, on the same buffers and grids.

#include "black_scholes.hpp"
#include "histogram.hpp"
#include "mandelbrot.hpp"
#include "race.hpp"
#include "row_mean.hpp"
#include "stencil.hpp"
#include "stream_reverse.hpp"
#include "transpose.hpp"

#include <memory>

namespace bench {
namespace {

mk::program_kernel by_hand(const char* name) {
    static const mk::program all = mk::program::from_file(BENCH_SOURCE_DIR "/by_hand.cl");
    return all.kernel(name);
}

mk::vector_view<float> positive_floats(std::size_t count, unsigned seed) {
    const auto scrambled = mk::counting<std::uint32_t>(count) * (2654435761U + 2 * seed) >> 8U;
    return mk::vector<float>(scrambled * 0x1p-21F + 1);
}

/// The examples' own tests check the generated kernels against the host. Here both must give the same
/// `output`, but for rounding in a few elements.
template <class T>
race duel(const mk::vector_view<T>& output, double traffic, const std::function<void()>& generated,
          const std::function<void()>& hand_written) {
    const auto start = mk::vector<T>(output).view();
    const auto reset = [=] { mk::copy(start, output); };
    hand_written();
    const auto expected = std::make_shared<std::vector<T>>(output.to_host());
    const auto entrant = [&](const char* name, const std::function<void()>& launch) {
        return contestant{name, [launch] { launch(), mk::default_queue().finish(); },
                          [output] { return as_bytes(output.to_host().data(), output.size()); }, reset};
    };
    const auto agrees = [expected](const bytes& result) {
        const std::vector<T> given = from_bytes<T>(result);
        std::size_t differing = 0;
        for (std::size_t i = 0; i < given.size(); ++i)
            differing += std::size_t(!(std::abs(double(given[i]) - double((*expected)[i])) <= 1e-4));
        return given.size() == expected->size() && differing <= given.size() / 1000;
    };
    return {{entrant("metakern", generated), entrant("hand-written", hand_written)}, agrees, traffic};
}

} // namespace

void add_kernel_races() {
    const std::size_t side = on_gpu() ? 8192 : 2048;
    const std::size_t n = side * side;
    const auto floats = double(4 * n);
    add_race("kernel/stream_reverse", [=] {
        const auto data = positive_floats(n, 0);
        const auto flip = std::make_shared<reverse_kernel<decltype(data.begin())>>(data.begin(), data.end());
        return duel(
            data, 2 * floats, [=] { (*flip)(); }, [=, k = by_hand("flip")] { k(mk::grid(n / 2), data, n); });
    });
    add_race("kernel/row_mean", [=] {
        const auto in = positive_floats(n, 0);
        const auto means = positive_floats(side, 1);
        const mk::grid over = mk::grid(side * 256).group(256);
        return duel(
            means, floats, [=, k = row_mean_kernel<256>()] { k(over, in, side, means); },
            [=, k = by_hand("row_mean")] { k(over, in, side, means); });
    });
    add_race("kernel/transpose", [=] {
        const auto in = positive_floats(n, 0);
        const auto out = positive_floats(n, 1);
        const mk::grid over = mk::grid(side, side).group(16, 16);
        return duel(
            out, 2 * floats, [=, k = transpose_kernel(16)] { k(over, in, out, side, side); },
            [=, k = by_hand("transpose")] { k(over, in, out, side, side); });
    });
    add_race("kernel/stencil", [=] {
        const auto in = positive_floats(n, 0);
        const auto out = positive_floats(n, 1);
        return duel(
            out, 2 * floats,
            [=, k = stencil_kernel()] { k(mk::grid(side - 2, side - 2).offset(1, 1), in, out, side); },
            [=, k = by_hand("diffuse")] {
                k(mk::grid(side, side).offset(1, 1).group(64, 4), in, out, side, side);
            });
    });
    add_race("kernel/histogram", [=] {
        const auto in = mk::vector<std::uint8_t>(positive_floats(n, 0) * 28).view();
        const auto counts = mk::vector<unsigned>(256).view();
        const mk::grid over = mk::grid(mk::default_device().info().compute_units * 2048).group(256);
        return duel(
            counts, double(n), [=, k = histogram_kernel()] { k(over, in, counts); },
            [=, k = by_hand("count_bytes")] { k(over, in, n, counts); });
    });
    add_race("kernel/mandelbrot", [=] {
        const std::size_t height = side / 4;
        const std::size_t width = height * 3 / 2;
        const float spacing = 2.0F / float(height);
        const auto pixels = mk::vector<std::uint8_t>(width * height).view();
        return duel(
            pixels, 0, [=, k = mandelbrot_kernel()] { k(mk::grid(width, height), pixels, width, spacing); },
            [=, k = by_hand("mandelbrot")] {
                k(mk::grid(width, height).group(64, 4), pixels, width, height, spacing);
            });
    });
    add_race("kernel/black_scholes", [=] {
        const std::size_t count = n / 4;
        const auto spot = positive_floats(count, 0);
        const auto strike = positive_floats(count, 1000);
        const auto years = positive_floats(count, 2000000);
        const auto price = positive_floats(count, 3);
        return duel(
            price, floats,
            [=, k = black_scholes_kernel()] { k(mk::grid(count), spot, strike, years, 0.02F, price); },
            [=, k = by_hand("black_scholes")] {
                k(mk::grid(count).group(256), spot, strike, years, 0.02F, price, count);
            });
    });
}

} // namespace bench
