// A sample of every job, type, interface, size and offset. SWEEP_SEED picks the sample, SWEEP_CELLS its size,
// and SWEEP_LARGEST caps the number of elements.

#include "flat.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <random>
#include <set>

namespace bench {
namespace {

/// The cells that should run at the memory's speed once they are large.
std::set<std::string> streaming_cells;

unsigned long from_environment(const char* name, unsigned long usual) {
    const char* text = std::getenv(name);
    return text == nullptr ? usual : std::stoul(text);
}

double largest_size(const flat_case& c) {
    const job_traits& t = traits(c.what);
    // Host data crosses the bus in every run, and indices may be wider than the elements.
    const double shrink = t.shrink * (c.way == interface::host && on_gpu() ? 8 : 1);
    return std::min((on_gpu() ? 0x1.2p30 : 0x1p28) / shrink / std::max(size_of(c.of), t.index_bytes),
                    double(from_environment("SWEEP_LARGEST", -1UL)));
}

flat_case draw_cell(std::size_t cell, std::mt19937_64& engine) {
    using enum element;
    const auto pick = [&](const auto& choices) { return choices[engine() % choices.size()]; };
    const std::size_t turn = cell % all_jobs().size();
    const job_traits& t = all_jobs()[turn];
    std::vector types{float32, float64};
    if (!t.has(job_traits::floats))
        types.insert(types.end(), {uint8, int16, int32, int64});
    if (t.has(job_traits::records))
        types.insert(types.end(), 2, record); // twice, since few jobs take it
    std::vector ways = t.ways;
    ways.push_back(interface::ranges);
    flat_case c{t.what, pick(types), 1, 0, pattern::random, pick(ways)};
    // The first two cells are the ends of the range of sizes.
    if (cell == 0)
        c = {t.what, uint8, 1};
    if (c.way != interface::host && engine() % 2 == 0)
        c.offset = 1 + engine() % 15;
    // Every other cell of a job is large, and of bytes nearly the largest. The rest spread evenly over the
    // powers of two.
    const double most = std::log2(largest_size(c));
    const double fraction = std::generate_canonical<double, 53>(engine);
    const bool large = (cell / all_jobs().size() + turn) % 2 == 0;
    if (cell != 1)
        c.size = std::size_t(std::exp2(large ? most - fraction / (c.of == uint8 ? 6 : 1) : most * fraction));
    c.size = std::max<std::size_t>(c.size, 1);
    return c;
}

void print_cell(double ratio, const standing& s) {
    fmt::print("  {:6} {:4.0f}% of bandwidth  {}\n", ratio == 0 ? "" : fmt::format("{:5.2f}x", ratio),
               100 * s.share_of_bandwidth, s.name);
}

} // namespace

void add_sweep_races() {
    constexpr std::array ways{"ranges", "iterators",    "expression",      "lambda",
                              "view",   "typed_kernel", "streamed_kernel", "host"};
    std::mt19937_64 engine(from_environment("SWEEP_SEED", 1));
    for (std::size_t cell = 0; cell < from_environment("SWEEP_CELLS", 100); ++cell) {
        const flat_case c = draw_cell(cell, engine);
        const std::string name = fmt::format("sweep/{}/{}", name_of(c), ways[std::size_t(c.way)]);
        if (traits(c.what).has(job_traits::streams) && !(c.way == interface::host && on_gpu()))
            streaming_cells.insert(name);
        add_flat_race(name, c);
    }
}

void print_sweep_summary(const std::vector<standing>& all) {
    using ranking = std::multimap<double, const standing*>;
    std::map<std::string, ranking> by_peer;
    ranking by_share;
    for (const standing& s : all) {
        for (std::size_t k = 1; s.name.starts_with("sweep") && k < s.seconds.size(); ++k) {
            const std::string& peer = s.seconds[k].first;
            by_peer[peer == "CUB" || peer == "Thrust" ? "CUB and Thrust" : peer].emplace(
                s.seconds[k].second / s.seconds[0].second, &s);
        }
        if (streaming_cells.contains(s.name) && s.traffic >= (on_gpu() ? 0x1p28 : 0x1p27))
            by_share.emplace(s.share_of_bandwidth, &s);
    }
    for (const auto& [peer, cells] : by_peer) {
        double logs = 0;
        for (const auto& cell : cells)
            logs += std::log(cell.first);
        fmt::print("\nAgainst {}: geometric mean {:.2f}x over {} cells. The worst:\n", peer,
                   std::exp(logs / double(cells.size())), cells.size());
        for (std::size_t shown = 0; const auto& [ratio, s] : cells) {
            if (shown++ < 10)
                print_cell(ratio, *s);
        }
    }
    if (by_share.empty())
        return;
    const auto enough = by_share.lower_bound(0.8);
    fmt::print("\n{} of {} large elementwise and built-in reduction cells are under 80% of bandwidth.\n",
               std::distance(by_share.begin(), enough), by_share.size());
    std::for_each(by_share.begin(), enough, [](const auto& cell) { print_cell(0, *cell.second); });
}

} // namespace bench
