#pragma once

#include <metakern/metakern.hpp>
#include <metakern/skeleton.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <stdexcept>
#include <vector>

namespace mk = metakern;

template <class Floats, class F, std::size_t... Lane>
mk::val<Floats> from_lanes(const F& f, std::index_sequence<Lane...> /*lanes*/) {
    if constexpr (sizeof...(Lane) == 1)
        return f(0);
    else
        return mk::make<Floats>(f(Lane)...);
}

template <std::size_t... Lane>
mk::val<float> sum_of_lanes(const auto& x, std::index_sequence<Lane...> /*lanes*/) {
    if constexpr (sizeof...(Lane) == 1)
        return x;
    else
        return (mk::swizzle<Lane>(x) + ...);
}

/// The D coordinates of `Lanes` points from `first` on, each with a lane for each point.
template <class Floats, unsigned D, std::size_t... Lane>
std::vector<mk::val<Floats>> coordinates(mk::span<const float> points, const mk::val<std::size_t>& first,
                                         std::index_sequence<Lane...> /*lanes*/) {
    std::vector<mk::val<Floats>> x;
    if constexpr (sizeof...(Lane) == 1) {
        for (unsigned d = 0; d < D; ++d)
            x.push_back(points[first * D + d]);
    } else {
        // Whole vectors, shuffled in registers: a CPU gathers slowly.
        static const mk::function<Floats(mk::span<const float>, std::size_t)> load(
            "load16", "float16 load16(global const float* p, ulong i) { return vload16(0, p + i); }");
        std::vector<mk::val<float>> packed;
        for (unsigned d = 0; d < D; ++d) {
            const mk::val<Floats> run = load(points, first * D + d * sizeof...(Lane));
            (packed.push_back(mk::swizzle<Lane>(run)), ...);
        }
        for (unsigned d = 0; d < D; ++d)
            x.push_back(mk::make<Floats>(packed[Lane * D + d]...));
    }
    return x;
}

/// Gives each work-item's sums and counts of the points nearest to each centre. It takes `Lanes` points at a
/// time, of which there must be that many. D and K are constants so that the loops over them unroll, and
/// the sums stay in registers.
template <unsigned D, unsigned K, unsigned Lanes>
const auto& kmeans_assign() {
    using floats = std::conditional_t<Lanes == 1, float, mk::vec<float, std::max(Lanes, 2U)>>;
    const auto each_lane = [](const auto& f) {
        return from_lanes<floats>(f, std::make_index_sequence<Lanes>{});
    };
    // Static, so that it is traced once.
    static const mk::kernel assign(
        "kmeans_assign", {"points", "centres", "run", "sums", "counts"},
        [&](mk::span<const float> p, mk::span<const float> c, mk::val<std::size_t> run, mk::span<float> sums,
            mk::span<unsigned> counts) {
            std::vector<mk::val<float>> centre;
            for (unsigned j = 0; j < K * D; ++j)
                centre.push_back(c[j]);
            const auto tally = mk::private_array<floats>(K * D + K); // the sums, then the counts
            for (unsigned j = 0; j < K * D + K; ++j)
                tally[j] = floats{};

            const auto n = p.size() / D;
            mk::for_(mk::global_id() * run, n, mk::global_size() * run, [&](auto first) {
                mk::for_(first, mk::min(first + run, n), Lanes, [&](auto i) {
                    // The last points step back to end with the range, and skip those already seen.
                    const auto at = mk::min(i, n - Lanes);
                    const auto is_new = each_lane([](std::size_t lane) { return float(lane); }) >=
                                        mk::cast<float>(mk::cast<int>(i - at));
                    const auto x = coordinates<floats, D>(p, at, std::make_index_sequence<Lanes>{});
                    mk::var<floats> least = each_lane([](std::size_t) { return INFINITY; });
                    mk::var<floats> nearest = floats{};
                    for (unsigned k = 0; k < K; ++k) {
                        mk::var<floats> distance = floats{};
                        for (unsigned d = 0; d < D; ++d) {
                            const auto gap = x[d] - centre[k * D + d];
                            distance += gap * gap;
                        }
                        nearest = mk::select(distance < least, float(k), nearest);
                        least = mk::select(distance < least, distance, least);
                    }
                    if (Lanes > 1)
                        nearest = mk::select(is_new, nearest, -1.0F);
                    // Indexing by `nearest` would push the tallies out of the registers.
                    for (unsigned j = 0; j < K * D + K; ++j) {
                        const auto is_member = nearest == float(j < K * D ? j / D : j - K * D);
                        tally[j] = j < K * D ? mk::select(is_member, tally[j] + x[j % D], tally[j])
                                             : mk::select(is_member, tally[j] + 1, tally[j]);
                    }
                });
            });

            // Item by item, so that both these stores and the next kernel's loads are contiguous.
            for (unsigned j = 0; j < K * D + K; ++j) {
                const mk::val<float> total = sum_of_lanes(tally[j], std::make_index_sequence<Lanes>{});
                if (j < K * D)
                    sums[j * mk::global_size() + mk::global_id()] = total;
                else
                    counts[(j - K * D) * mk::global_size() + mk::global_id()] = mk::cast<unsigned>(total);
            }
        });
    return assign;
}

/// Lloyd's algorithm on packed points of D floats. `centres` holds K starting points, and receives the
/// result. An empty cluster keeps its centre. Two launches an iteration, with no atomics and no waiting.
template <unsigned D, unsigned K>
void kmeans(const mk::vector<float>& points, mk::vector<float>& centres, int iterations) {
    if (points.size() % D != 0 || centres.size() != std::size_t{K} * D)
        throw std::invalid_argument("kmeans needs n * D coordinates and K * D centres");

    // One group for each coordinate of each centre.
    static const mk::kernel move(
        "kmeans_move", {"sums", "counts", "centres"},
        [](mk::span<const float> sums, mk::span<const unsigned> counts, mk::span<float> c) {
            const auto j = mk::group_id();
            const auto items = counts.size() / K;
            mk::var<float> sum = 0.0F;
            mk::var<std::uint64_t> count = 0U;
            mk::for_(mk::local_id(), items, mk::local_size(), [&](auto i) {
                sum += sums[j * items + i];
                count += counts[j / D * items + i];
            });
            const auto total = mk::group_reduce(sum);
            const auto members = mk::group_reduce(count);
            mk::if_(mk::local_id() == 0 && members > 0, [&] { c[j] = total / mk::cast<float>(members); });
        });

    const std::size_t n = points.size() / D;
    if (n == 0)
        return;
    const mk::queue& q = points.queue();
    const mk::skeleton::schedule plan = mk::skeleton::schedule_of(q);
    // A CPU wants a long run of vectors for each work-item; a GPU wants neighbouring items to read
    // neighbouring points.
    constexpr std::size_t cpu_lanes = 16;
    const bool vectors = !plan.gpu && n >= cpu_lanes;
    const std::size_t lanes = vectors ? cpu_lanes : 1;
    const std::size_t group = std::min<std::size_t>(plan.group_size, 128);
    // Enough groups to fill the device, and few enough points for each lane that its float sums stay
    // accurate.
    const std::size_t groups = std::max<std::size_t>(plan.units * 4, n / (4096 * group * lanes));
    const std::size_t items = std::min(groups, mk::skeleton::divide_up(n, vectors ? 16384 : group)) * group;
    const std::size_t run = vectors ? mk::skeleton::divide_up(n, items * lanes) * lanes : 1;

    const auto& assign = vectors ? kmeans_assign<D, K, cpu_lanes>() : kmeans_assign<D, K, 1>();
    mk::vector<float> sums(q, items * K * D, mk::uninitialized);
    mk::vector<unsigned> counts(q, items * K, mk::uninitialized);
    for (int i = 0; i < iterations; ++i) {
        assign(mk::grid(items).group(group), points, centres, run, sums, counts);
        move(mk::grid(K * D * group).group(group), sums, counts, centres);
    }
}
