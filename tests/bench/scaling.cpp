// metakern alone on a ladder of sizes, to show any cliff where its schedule changes.

#include "flat.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

namespace bench {
namespace {

/// So each size is 1.39 times the one before.
constexpr int steps_to_tenfold = 7;

std::map<std::string, flat_case> rungs;

} // namespace

void add_scaling_races() {
    for (const job what : {job::sum, job::add, job::scan, job::sort}) {
        const element of = what == job::sum || what == job::add ? element::float32 : element::uint32;
        for (int step = 0; step <= (on_gpu() ? 40 : 38); ++step) {
            const flat_case c{what, of, std::size_t(1024 * std::pow(10, double(step) / steps_to_tenfold))};
            const std::string name = "scaling/" + name_of(c);
            rungs.emplace(name, c);
            add_flat_race(name, c, field::alone);
        }
    }
}

void print_scaling_summary(const std::vector<standing>& all) {
    struct rung {
        std::size_t size;
        double seconds;
    };
    std::map<job, std::vector<rung>> ladders;
    for (const standing& s : all) {
        if (const auto found = rungs.find(s.name); found != rungs.end())
            ladders[found->second.what].push_back({found->second.size, s.seconds[0].second});
    }
    for (const auto& [what, ladder] : ladders) {
        if (ladder.size() <= steps_to_tenfold)
            continue;
        const auto each = [](const rung& r) { return 1e12 * r.seconds / double(r.size); };
        const rung& large = ladder[ladder.size() - 1 - steps_to_tenfold];
        fmt::print("\n{}: {:.2f} ps an element at {}, and {:.2f} ps at {}: {:.2f}x\n", traits(what).name,
                   each(large), large.size, each(ladder.back()), ladder.back().size,
                   each(ladder.back()) / each(large));
        std::map<double, std::size_t> steps;
        for (std::size_t k = 1; k < ladder.size(); ++k)
            steps[ladder[k].seconds / ladder[k - 1].seconds] = k;
        // A fall in time is a cliff too: the schedule changed too late.
        for (const auto& [ratio, k] : {*steps.rbegin(), *steps.begin()})
            fmt::print("  {} step in time: {:.2f}x from {} to {}\n",
                       ratio == steps.begin()->first ? "least" : "worst", ratio, ladder[k - 1].size,
                       ladder[k].size);
    }
}

} // namespace bench
