// A 5-point stencil over a two-dimensional grid with an offset.

#include "stencil.hpp"

#include "example.hpp"

void example(const std::vector<std::string>& /*arguments*/) {
    constexpr std::size_t rows = 61;
    constexpr std::size_t cols = 203;
    std::vector<float> host = random_numbers(rows * cols, 0, 100);
    mk::matrix<float> now(rows, cols, host);
    mk::matrix<float> next = now;
    const auto diffuse = stencil_kernel();
    for (int step = 0; step < 10; ++step) {
        diffuse(mk::grid(cols - 2, rows - 2).offset(1, 1), now, next, cols);
        std::swap(now, next);

        const std::vector<float> old = host;
        for (std::size_t row = 1; row + 1 < rows; ++row) {
            for (std::size_t i = row * cols + 1; i + 1 < (row + 1) * cols; ++i)
                host[i] = 0.2F * (old[i] + old[i - 1] + old[i + 1] + old[i - cols] + old[i + cols]);
        }
    }
    expect_close("stencil", now.to_host(), host, 1e-5);
}
