#pragma once

// Times contestants in turn, checks their results, and reports them side by side.

#include "contestant.hpp"

#include <algorithm>
#include <cmath>

namespace bench {

struct race {
    /// The first is metakern's, and the ratios are against it. A wrong result from a name that starts with
    /// "metakern" fails the run; a peer's is only marked.
    std::vector<contestant> contestants;
    std::function<bool(const bytes& result)> is_right;
    /// The fewest bytes that the job must move.
    double traffic = 0;
    /// Whether each run needs its input reset.
    bool resets = false;
};

/// How a race ended.
struct standing {
    std::string name;
    std::vector<std::pair<std::string, double>> seconds; ///< by contestant
    double traffic;
    double share_of_bandwidth;
};

// Each sums up its own races among `all`, if there are any.
void print_scaling_summary(const std::vector<standing>& all);
void print_sweep_summary(const std::vector<standing>& all);

/// Registers a benchmark. `prepare` runs only if the filter selects it.
void add_race(const std::string& name, std::function<race()> prepare);

template <class T>
std::vector<T> from_bytes(const bytes& raw) {
    std::vector<T> values(raw.size() / sizeof(T));
    std::memcpy(values.data(), raw.data(), raw.size());
    return values;
}

/// Compares a result of Ts with `expected` relative to the largest of them.
template <class T = double>
auto close_to(std::vector<double> expected, double tolerance) {
    return [expected = std::move(expected), tolerance](const bytes& result) {
        const std::vector<T> given = from_bytes<T>(result);
        double scale = 0;
        for (const double x : expected)
            scale = std::max(scale, std::abs(x));
        return std::equal(expected.begin(), expected.end(), given.begin(), given.end(),
                          [&](double a, double b) { return std::abs(a - b) <= tolerance * scale; });
    };
}

/// A well-mixed number for each index.
inline std::uint64_t noise(std::uint64_t index) {
    std::uint64_t x = (index + 1) * 0x9E3779B97F4A7C15U;
    x = (x ^ x >> 32U) * 0xD6E8FEB86659FD93U;
    return x ^ x >> 32U;
}

/// A number in [0, 1) for each index.
inline double fraction_at(std::uint64_t index) {
    return double(noise(index) >> 11U) * 0x1p-53;
}

bool on_gpu();

/// Bytes a second, read plus written, of the faster of the driver's copy and metakern's, far beyond any
/// cache.
double copy_bandwidth();

/// Of the races that have run.
const std::vector<standing>& all_standings();

// Each file of benchmarks registers its own.
void add_flat_races();
void add_kernel_races();
void add_matrix_races();
void add_scaling_races();
void add_solver_races();
void add_startup_races();
void add_sweep_races();

} // namespace bench
