// Black-Scholes over 20 interest rates. The rate is an argument, so one build serves them all.

#include "black_scholes.hpp"

#include "example.hpp"

void example(const std::vector<std::string>& /*arguments*/) {
    constexpr std::size_t count = 2001;
    const std::vector<float> spot = random_numbers(count, 5, 30, 1);
    const std::vector<float> strike = random_numbers(count, 1, 100, 2);
    const std::vector<float> years = random_numbers(count, 0.25, 10, 3);
    const mk::vector<float> device_spot(spot);
    const mk::vector<float> device_strike(strike);
    const mk::vector<float> device_years(years);
    mk::matrix<float> prices(20, count);
    std::vector<double> expected;
    const auto price = black_scholes_kernel();
    for (std::size_t k = 0; k < prices.rows(); ++k) {
        const float rate = 0.005F * float(k);
        price(mk::grid(count), device_spot, device_strike, device_years, rate, prices.row(k));
        for (std::size_t i = 0; i < count; ++i)
            expected.push_back(
                call_price(double(spot[i]), double(strike[i]), double(years[i]), double(rate), 0.3));
    }
    expect_close("prices", prices.to_host(), expected, 1e-4);
    expect_close("one kernel", std::array{mk::stats().builds + mk::stats().disk_hits}, std::array{1});
}
