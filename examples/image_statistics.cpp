// The mean and deviation of each channel in a region of a pitched RGB image, and its mean where a mask is
// set.

#include "example.hpp"

void example(const std::vector<std::string>& /*arguments*/) {
    constexpr std::size_t rows = 480;
    constexpr std::size_t cols = 641;
    constexpr std::size_t pitch = 2048;
    constexpr std::size_t top = 5, left = 3, height = 300, width = 401;
    const auto host = random_numbers<std::uint8_t>(rows * pitch, 0, 256);
    const auto host_mask = random_numbers<std::uint8_t>(height * width, 0, 2);

    const mk::vector<std::uint8_t> bytes(host);
    const mk::matrix<std::uint8_t> mask(height, width, host_mask);
    const auto region = mk::as_image<3>(bytes, rows, cols, pitch).roi(top, left, height, width);
    const auto moments = mk::moments(region);
    const std::array<std::uint64_t, 3> masked = mk::sum(region, mk::where(mask));

    for (std::size_t channel = 0; channel < 3; ++channel) {
        double sum = 0;
        double squares = 0;
        double masked_sum = 0;
        for (std::size_t i = 0; i < height * width; ++i) {
            const double x = host[(top + i / width) * pitch + (left + i % width) * 3 + channel];
            sum += x;
            squares += x * x;
            masked_sum += x * host_mask[i];
        }
        const double mean = sum / (height * width);
        std::printf("channel %zu: mean %.2f, deviation %.2f\n", channel, moments[channel].mean,
                    std::sqrt(moments[channel].variance));
        expect_close("statistics",
                     std::array{moments[channel].mean, moments[channel].variance, double(masked[channel])},
                     std::array{mean, squares / (height * width) - mean * mean, masked_sum}, 1e-10);
    }
}
