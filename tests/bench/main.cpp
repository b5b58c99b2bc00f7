// Registers every race, runs those that the filter selects, and sums them up.

#include "journal.hpp"
#include "race.hpp"

#include <metakern/queue.hpp>

#include <benchmark/benchmark.h>
#include <fmt/core.h>

namespace {

/// The races print their own rows; --benchmark_out still writes every figure.
class heading_reporter : public benchmark::BenchmarkReporter {
public:
    bool ReportContext(const Context& /*context*/) override {
        const metakern::device_info& on = metakern::default_device().info();
        fmt::print("{}, {} compute units, driver {}. Copy bandwidth: {:.1f} GB/s.\n", on.name,
                   on.compute_units, on.driver_version, bench::copy_bandwidth() / 1e9);
        fmt::print("{:60} {:18} {:>12} {:>9} {:>6} {:>9}\n", "benchmark", "contestant", "median", "GB/s",
                   "share", "ratio");
        return true;
    }
    void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

} // namespace

int main(int argc, char** argv) try {
    bench::supervise();
    benchmark::Initialize(&argc, argv);
    if (benchmark::ReportUnrecognizedArguments(argc, argv))
        return 2;
    bench::add_flat_races();
    bench::add_kernel_races();
    bench::add_matrix_races();
    bench::add_scaling_races();
    bench::add_solver_races();
    bench::add_startup_races();
    bench::add_sweep_races();
    heading_reporter reporter;
    benchmark::AddCustomContext("device", std::string(metakern::default_device().info().name));
    const std::string filter = benchmark::GetBenchmarkFilter();
    benchmark::RunSpecifiedBenchmarks(&reporter,
                                      filter.empty() || filter == "." ? "-^(sweep|scaling)" : filter);
    bench::print_sweep_summary(bench::all_standings());
    bench::print_scaling_summary(bench::all_standings());
    return bench::the_journal().anything_wrong ? 1 : 0;
} catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}
