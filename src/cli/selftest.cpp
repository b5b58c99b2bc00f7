#include "cli/commands.hpp"
#include "runtime/settings.hpp"

#include <metakern/metakern.hpp>

#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>

namespace metakern::cli {
namespace {

using host_ints = std::vector<std::int32_t>;

template <class T>
void expect(const std::vector<T>& given, const std::vector<T>& expected) {
    const auto [a, b] = std::mismatch(given.begin(), given.end(), expected.begin(), expected.end());
    if (a != given.end() && b != expected.end())
        throw error(fmt::format("element {} is {}, and should be {}", a - given.begin(), *a, *b));
    if (given.size() != expected.size())
        throw error(fmt::format("there are {} elements, and should be {}", given.size(), expected.size()));
}

void expect(double given, double expected, double tolerance = 0) {
    if (!(std::abs(given - expected) <= tolerance))
        throw error(fmt::format("the result is {}, and should be {}", given, expected));
}

/// A check gets the same numbers on the host and on the device, and may change both.
struct check {
    const char* name;
    std::function<void(host_ints& host, vector<std::int32_t>& data)> run;
};

std::vector<check> all_checks() {
    const auto is_small = [](auto x) { return x < 0; };
    const auto by_tens = [](auto a, auto b) { return a / 10 < b / 10; };
    return {
        {"add and reverse",
         [](host_ints& host, auto& data) {
             metakern::add(data, data, data);
             metakern::reverse(data.begin() + 1, data.end());
             std::transform(host.begin(), host.end(), host.begin(), [](int x) { return 2 * x; });
             std::reverse(host.begin() + 1, host.end());
             expect(data.to_host(), host);
         }},
        {"float maths and sum",
         [](host_ints& host, auto& data) {
             const auto f = [](auto x) {
                 return metakern::sqrt(metakern::abs(x * 0.5F)) + metakern::exp(x * 0x1p-15F);
             };
             const double total = std::transform_reduce(host.begin(), host.end(), 0.0, std::plus<>{},
                                                        [&](int x) { return double(f(x)); });
             expect(sum(map(data, f)), total, 2e-6 * total);
         }},
        {"sums of misaligned bytes",
         [](host_ints& host, auto& data) {
             const auto found = sums(vector<std::uint8_t>(data).slice(1, data.size() - 1));
             expect(double(found.sum), std::accumulate(host.begin() + 1, host.end(), 0.0,
                                                       [](double t, int x) { return t + (x & 255); }));
             expect(double(found.sqr_sum),
                    std::accumulate(host.begin() + 1, host.end(), 0.0,
                                    [](double t, int x) { return t + (x & 255) * (x & 255); }));
         }},
        {"argmin and ordered reduce",
         [](host_ints& host, auto& data) {
             expect(double(argmin(data)), double(std::min_element(host.begin(), host.end()) - host.begin()));
             expect(metakern::reduce(data, 0, [](auto /*earlier*/, auto later) { return later; }),
                    host.back());
         }},
        {"row and column sums",
         [](host_ints& host, auto& data) {
             const std::size_t rows = host.size() / 37;
             std::vector<std::int64_t> by_row(rows);
             std::vector<std::int64_t> by_col(35);
             for (std::size_t i = 0; i < rows * 35; ++i) {
                 by_row[i / 35] += host[i / 35 * 37 + i % 35];
                 by_col[i % 35] += host[i / 35 * 37 + i % 35];
             }
             expect(sum(as_matrix(data, rows, 35, 37), per_row).to_host(), by_row);
             expect(sum(as_matrix(data, rows, 35, 37), per_col).to_host(), by_col);
         }},
        {"scan",
         [](host_ints& host, auto& data) {
             metakern::inclusive_scan(data, data);
             std::partial_sum(host.begin(), host.end(), host.begin());
             expect(data.to_host(), host);
         }},
        {"selection",
         [=](host_ints& host, auto& data) {
             const std::size_t count = metakern::remove_if(data, is_small);
             std::erase_if(host, is_small);
             expect(data.slice(0, count).to_host(), host);
         }},
        {"histogram",
         [](host_ints& host, auto& data) {
             host_ints counts(100);
             histogram(data, counts);
             expect(counts[42], double(std::count(host.begin(), host.end(), 42)));
         }},
        {"radix sort",
         [](host_ints& host, auto& data) {
             metakern::sort(data);
             std::sort(host.begin(), host.end());
             expect(data.to_host(), host);
         }},
        {"merge sort",
         [=](host_ints& host, auto& data) {
             metakern::sort(data, by_tens);
             std::stable_sort(host.begin(), host.end(), by_tens);
             expect(data.to_host(), host);
         }},
        {"typed kernel with group calls",
         [](host_ints& host, auto& data) {
             vector<std::int32_t> total(data.queue(), 1);
             kernel("total", [](span<const std::int32_t> in, span<std::int32_t> out) {
                 const auto own = group_reduce(in[global_id()], std::plus<>{});
                 if_(local_id() == 0, [&] { atomic_add(out[0], own); });
             })(grid(1024), data, total);
             expect(total.at(0), std::accumulate(host.begin(), host.begin() + 1024, 0));
         }},
    };
}

void print_system(const device_info& info) {
    utsname system{};
    uname(&system);
    fmt::print("metakern {}, built by {}, on {} {} {}\n", METAKERN_VERSION, __VERSION__, system.sysname,
               system.release, system.machine);
    fmt::print("device: {} ({})\nplatform: {} ({})\ndriver: {}\n", info.name, info.version, info.platform,
               info.platform_version, info.driver_version);
    fmt::print("limits: {} compute units, groups of {}, {} bytes of local memory, {} for an allocation, {}\n",
               info.compute_units, info.max_group_size, info.local_memory, info.max_allocation,
               info.has_doubles ? "doubles" : "no doubles");
    for (const char* name : {"METAKERN_SCHEDULE", "METAKERN_CHECK", "METAKERN_CACHE"}) {
        if (!detail::environment(name).empty())
            fmt::print("{}={}\n", name, detail::environment(name));
    }
}

} // namespace

int selftest(const device& on) {
    print_system(on.info());
    const queue q(on);
    const std::vector<check> checks = all_checks();
    // Oclgrind interprets kernels.
    const std::size_t large = on.info().platform == "Oclgrind" ? 9001 : 1200007;
    std::size_t failed = 0;
    for (const check& c : checks) {
        // The name comes first, so that a crash shows where it was.
        fmt::print("[{:2}/{}] {} ... ", &c - checks.data() + 1, checks.size(), c.name);
        std::fflush(stdout);
        host_ints host;
        try {
            for (const std::size_t size : {std::size_t{1025}, large}) {
                host.resize(size);
                std::generate(host.begin(), host.end(),
                              [draw = std::mt19937(size)]() mutable { return int(draw() % 60001) - 30000; });
                vector<std::int32_t> data(q, host);
                c.run(host, data);
            }
            fmt::print("ok\n");
        } catch (const error& failure) {
            fmt::print("FAILED on {} elements: {}\n", host.size(), failure.what());
            ++failed;
        }
    }
    fmt::print("{} passed, {} failed\n", checks.size() - failed, failed);
    return failed == 0 ? 0 : 1;
}

} // namespace metakern::cli
