#include "race.hpp"

#include "journal.hpp"

#include <metakern/metakern.hpp>

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>

namespace bench {
namespace {

namespace mk = metakern;

constexpr int rounds = 7;
/// A contestant runs for about this long in each round. Its first run is dropped if more follow, since it
/// pays for the switch from the contestant before.
constexpr double burst_seconds = 0.015;
/// A contestant that has used this much time sits out the remaining rounds.
constexpr double patience_seconds = 6;

/// These races are many, so they run only when a filter asks for them, and with a tenth of the patience.
bool is_optional(const std::string& name) {
    return name.starts_with("sweep") || name.starts_with("scaling");
}

std::vector<standing> standings;

double seconds_for(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

std::string duration_text(double seconds) {
    return seconds < 1e-3 ? fmt::format("{:.2f} us", seconds * 1e6)
           : seconds < 10 ? fmt::format("{:.3f} ms", seconds * 1e3)
                          : fmt::format("{:.1f} s", seconds);
}

struct time_log {
    std::vector<double> times;
    double spent = 0;
    bool right = false;
};

void run_burst(const race& r, const contestant& c, time_log& log) {
    const std::size_t first = log.times.size();
    for (const double until = log.spent + burst_seconds; log.spent < until;) {
        if (r.resets && c.reset)
            log.spent += seconds_for(c.reset);
        const double seconds = seconds_for(c.run);
        log.spent += seconds;
        log.times.push_back(c.own_time ? c.own_time() : seconds);
    }
    if (log.times.size() > first + 1)
        log.times.erase(log.times.begin() + std::ptrdiff_t(first));
}

/// Checks and times the contestants that have not failed before, and prints their rows.
void run_race(const std::string& name, const race& r, journal::entry& entry) {
    std::vector<std::size_t> field;
    for (std::size_t k = 0; k < r.contestants.size(); ++k) {
        if (!entry.lanes.at(k).failed)
            field.push_back(k);
        r.contestants[k].name.copy(entry.lanes[k].name.data(), entry.lanes[k].name.size() - 1);
    }
    std::vector<time_log> logs(r.contestants.size());
    for (const std::size_t k : field) {
        const contestant& c = r.contestants[entry.running = k];
        if (c.reset)
            c.reset();
        c.run();
        logs[k].right = r.is_right(c.result());
    }
    entry.running = 0;
    mk::flush_cache(); // a binary being saved would take a core
    for (int round = 0; round < rounds; ++round) {
        for (const std::size_t k : field) {
            if (logs[k].spent < (is_optional(name) ? 0.1 : 1) * patience_seconds)
                run_burst(r, r.contestants[entry.running = k], logs[k]);
        }
    }
    for (const std::size_t k : field) {
        const std::string& who = r.contestants[k].name;
        const double time = entry.lanes[k].seconds = median(logs[k].times);
        const bool wrong = !logs[k].right && who.starts_with("metakern");
        the_journal().anything_wrong |= wrong;
        const std::string rate = r.traffic == 0 ? ""
                                                : fmt::format("{:9.1f} {:5.0f}%", r.traffic / time / 1e9,
                                                              100 * r.traffic / time / copy_bandwidth());
        fmt::print("{:60} {:18} {:>12} {:16} {:8.2f}x{}\n", k == 0 ? name : "", who, duration_text(time),
                   rate, time / entry.lanes[0].seconds,
                   wrong           ? "  WRONG"
                   : logs[k].right ? ""
                                   : "  (fails the check)");
    }
    std::fflush(stdout);
    entry.traffic = r.traffic;
}

/// Hands a race's figures to the JSON file and to the summaries.
void report(benchmark::State& state, const std::string& name, const journal::entry& entry) {
    const double ours = entry.lanes[0].seconds;
    if (ours == 0)
        return state.SkipWithError("metakern failed");
    for ([[maybe_unused]] auto round : state)
        state.SetIterationTime(ours);
    standings.push_back({name, {}, entry.traffic, entry.traffic / ours / copy_bandwidth()});
    for (const journal::lane& lane : entry.lanes) {
        if (lane.seconds > 0) {
            state.counters[lane.name.data()] = lane.seconds;
            standings.back().seconds.emplace_back(lane.name.data(), lane.seconds);
        }
    }
    state.counters["traffic"] = entry.traffic;
    state.counters["bandwidth"] = copy_bandwidth();
}

} // namespace

double copy_bandwidth() {
    double& measured = the_journal().bandwidth;
    if (measured == 0) {
        const std::size_t count = std::size_t{1} << (on_gpu() ? 28U : 26U);
        mk::vector<std::uint32_t> source(count, mk::uninitialized);
        mk::transform(mk::counting<std::uint32_t>(count), source, [](auto i) { return i * 2654435761U; });
        mk::vector<std::uint32_t> target(source);
        std::vector<double> by_driver;
        std::vector<double> by_kernel;
        for (int k = 0; k < 9; ++k) {
            by_kernel.push_back(seconds_for([&] { mk::copy(source, target), source.queue().finish(); }));
            by_driver.push_back(seconds_for([&] { mk::vector<std::uint32_t>(source).queue().finish(); }));
            mk::flush_cache();
        }
        measured = 8.0 * double(count) / std::min(median(by_driver), median(by_kernel));
    }
    return measured;
}

const std::vector<standing>& all_standings() {
    return standings;
}

bool on_gpu() {
    return mk::default_device().type() == mk::device_type::gpu;
}

void add_race(const std::string& name, std::function<race()> prepare) {
    const auto body = [name, prepare = std::move(prepare)](benchmark::State& state) {
        report(state, name, run_once(name, [&](journal::entry& entry) { run_race(name, prepare(), entry); }));
    };
    benchmark::RegisterBenchmark(name.c_str(), body)->Iterations(rounds)->UseManualTime();
}

} // namespace bench
