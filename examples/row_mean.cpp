// A batched row mean through local memory, templated on its group size.

#include "row_mean.hpp"

#include "example.hpp"

namespace {

template <unsigned Group>
void check_row_means() {
    if (Group > mk::default_device().info().max_group_size)
        return;
    constexpr std::size_t rows = 37;
    constexpr std::size_t cols = 1001;
    const std::vector<float> host = random_numbers(rows * cols, 0, 1);
    mk::vector<float> means(rows);
    row_mean_kernel<Group>()(mk::grid(rows * Group).group(Group), mk::vector<float>(host), cols, means);

    std::vector<double> expected(rows);
    for (std::size_t i = 0; i < host.size(); ++i)
        expected[i / cols] += double(host[i]) / cols;
    expect_close("row means", means.to_host(), expected, 1e-5);
}

} // namespace

void example(const std::vector<std::string>& /*arguments*/) {
    check_row_means<1>();
    check_row_means<64>();
    check_row_means<256>();
}
