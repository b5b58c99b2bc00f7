// A histogram with local and global atomics.

#include "histogram.hpp"

#include "example.hpp"

void example(const std::vector<std::string>& /*arguments*/) {
    const auto host = random_numbers<std::uint8_t>(100003, 0, 256);
    mk::vector<unsigned> counts(256);
    histogram_kernel()(mk::grid(4096), mk::vector(host), counts);

    std::vector<unsigned> expected(256);
    for (const std::uint8_t byte : host)
        ++expected[byte];
    expect_close("histogram", counts.to_host(), expected);
}
