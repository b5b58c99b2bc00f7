#pragma once

// What the examples share: inputs, and the check of a result against the host's.

#include <metakern/metakern.hpp>

#include <algorithm>
#include <cstdio>
#include <random>

namespace mk = metakern;

template <class T = float>
std::vector<T> random_numbers(std::size_t count, double low, double high, unsigned seed = 1) {
    std::mt19937 engine(seed);
    std::uniform_real_distribution<double> draw(low, high);
    std::vector<T> numbers(count);
    std::generate(numbers.begin(), numbers.end(), [&] { return T(draw(engine)); });
    return numbers;
}

/// Throws unless every element is within `tolerance` of the host's, relative to it where it is above 1.
template <class Given, class Expected>
void expect_close(const char* what, const Given& given, const Expected& expected, double tolerance = 0) {
    const auto close = [&](double a, double b) {
        return std::abs(a - b) <= tolerance * std::max(1.0, std::abs(b));
    };
    const auto [ours, hosts] =
        std::mismatch(given.begin(), given.end(), expected.begin(), expected.end(), close);
    if (ours != given.end() && hosts != expected.end())
        throw std::runtime_error(std::string(what) + ": element " + std::to_string(ours - given.begin()) +
                                 " is " + std::to_string(*ours) + ", and the host's " +
                                 std::to_string(*hosts));
    if (ours != given.end() || hosts != expected.end())
        throw std::runtime_error(std::string(what) + ": the host's result has another size");
    std::printf("%s: agrees with the host\n", what);
}

/// Each example defines this.
void example(const std::vector<std::string>& arguments);
