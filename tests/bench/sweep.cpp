// A sample of every job, type, interface, size and offset. SWEEP_SEED picks the sample, and SWEEP_CELLS its
// size.

#include "flat.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <random>

namespace bench {
namespace {

unsigned long from_environment(const char* name, unsigned long usual) {
    const char* text = std::getenv(name);
    return text == nullptr ? usual : std::stoul(text);
}

/// Each array holds at most this many bytes. Sorts are smaller, since the peers take so long.
double largest_bytes(job what) {
    return (on_gpu() ? 0x1.2p30 : 0x1p28) / (what >= job::sort                         ? 16
                                             : what >= job::scan || what == job::maths ? 2
                                                                                       : 1);
}

} // namespace

void add_sweep_races() {
    constexpr std::array types{element::uint8, element::int16,   element::int32,
                               element::int64, element::float32, element::float64};
    constexpr std::array ways{"ranges", "iterators",    "expression",     "lambda",
                              "view",   "typed_kernel", "streamed_kernel"};
    constexpr std::size_t jobs = std::size_t(job::sort_with_comparator) + 1;
    std::mt19937_64 engine(from_environment("SWEEP_SEED", 1));
    for (std::size_t cell = 0; cell < from_environment("SWEEP_CELLS", 4 * jobs); ++cell) {
        const auto what = job(cell % jobs);
        const element of = what == job::maths ? types[4 + engine() % 2] : types[engine() % types.size()];
        auto way = interface(engine() % ways.size());
        while (!offers(way, what))
            way = interface(engine() % ways.size());
        // Half of the cells are large. The rest spread evenly over the powers of two.
        const double most =
            std::log2(largest_bytes(what) / with_type(of, [](auto x) { return double(sizeof x); }));
        const double fraction = std::generate_canonical<double, 53>(engine);
        const auto size = std::size_t(std::exp2(cell / jobs % 2 == 0 ? most - fraction : most * fraction));
        const flat_case c{what, of, size, engine() % 2 == 0 ? 0 : 1 + engine() % 15};
        add_race(fmt::format("sweep/{}/{}", name_of(c), ways[std::size_t(way)]), [c, way] {
            const workload w = make_workload(c);
            return flat_race(w, {metakern_contestant(w, way)});
        });
    }
}

void print_sweep_summary(const std::vector<standing>& all) {
    std::map<std::string, std::vector<std::pair<double, const standing*>>> by_peer;
    for (const standing& s : all) {
        for (std::size_t k = 1; s.name.starts_with("sweep") && k < s.seconds.size(); ++k) {
            const std::string& peer = s.seconds[k].first;
            by_peer[peer == "CUB" || peer == "Thrust" ? "CUB and Thrust" : peer].emplace_back(
                s.seconds[k].second / s.seconds[0].second, &s);
        }
    }
    for (auto& [peer, cells] : by_peer) {
        std::sort(cells.begin(), cells.end());
        double logs = 0;
        for (const auto& cell : cells)
            logs += std::log(cell.first);
        fmt::print("\nAgainst {}: geometric mean {:.2f}x over {} cells. The worst:\n", peer,
                   std::exp(logs / double(cells.size())), cells.size());
        for (std::size_t k = 0; k < std::min<std::size_t>(cells.size(), 10); ++k)
            fmt::print("  {:5.2f}x {:4.0f}% of bandwidth  {}\n", cells[k].first,
                       100 * cells[k].second->share_of_bandwidth, cells[k].second->name);
    }
}

} // namespace bench
