// Gives each signal of a batch mean 0 and deviation 1, in two kernels and with no round trip to the host.

#include "example.hpp"

void example(const std::vector<std::string>& /*arguments*/) {
    constexpr std::size_t signals = 50;
    constexpr std::size_t samples = 3001;
    const std::vector<float> host = random_numbers(signals * samples, 99, 101);
    mk::matrix<float> batch(signals, samples, host);

    const auto moments = mk::moments(batch, mk::per_row);
    batch = mk::map(batch, mk::per_row(moments),
                    [](auto x, auto m) { return (x - m.mean) * mk::rsqrt(m.variance); });

    std::vector<double> expected;
    for (std::size_t row = 0; row < signals; ++row) {
        const std::span signal(&host[row * samples], samples);
        double mean = 0;
        double variance = 0;
        for (const double x : signal)
            mean += x / samples;
        for (const double x : signal)
            variance += (x - mean) * (x - mean) / samples;
        for (const double x : signal)
            expected.push_back((x - mean) / std::sqrt(variance));
    }
    expect_close("normalised signals", batch.to_host(), expected, 1e-4);
}
