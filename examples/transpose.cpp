// A tiled transpose.

#include "transpose.hpp"

#include "example.hpp"

void example(const std::vector<std::string>& /*arguments*/) {
    constexpr std::size_t rows = 123;
    constexpr std::size_t cols = 457;
    unsigned tile = 16;
    while (std::size_t{tile} * tile > mk::default_device().info().max_group_size)
        tile /= 2;
    const std::vector<float> host = random_numbers(rows * cols, -1, 1);
    const mk::matrix<float> in(rows, cols, host);
    mk::matrix<float> out(in.cols(), in.rows());
    const auto whole_tiles = [&](std::size_t n) { return (n + tile - 1) / tile * tile; };
    transpose_kernel(tile)(mk::grid(whole_tiles(cols), whole_tiles(rows)).group(tile, tile), in, out, rows,
                           cols);

    std::vector<float> expected(host.size());
    for (std::size_t i = 0; i < host.size(); ++i)
        expected[i % cols * rows + i / cols] = host[i];
    expect_close("transpose", out.to_host(), expected);
}
