#pragma once

#include <metakern/metakern.hpp>
#include <metakern/skeleton.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <stdexcept>
#include <vector>

namespace mk = metakern;

/// Lloyd's algorithm on packed points of D floats. `centres` holds K starting points, and receives the
/// result. An empty cluster keeps its centre. Two launches an iteration, with no atomics and no waiting. D
/// and K are constants so that the loops over them unroll, and the sums stay in registers.
template <unsigned D, unsigned K>
inline void kmeans(const mk::vector<float>& points, mk::vector<float>& centres, int iterations) {
    if (points.size() % D != 0 || centres.size() != std::size_t{K} * D)
        throw std::invalid_argument("kmeans needs n * D coordinates and K * D centres");

    // Static, so that each is traced once.
    static const mk::kernel assign(
        "kmeans_assign", {"points", "centres", "run", "sums", "counts"},
        [](mk::span<const float> p, mk::span<const float> c, mk::val<std::size_t> run, mk::span<float> sums,
           mk::span<unsigned> counts) {
            std::vector<mk::val<float>> centre;
            for (unsigned j = 0; j < K * D; ++j)
                centre.push_back(c[j]);
            const auto sum = mk::private_array<float>(K * D);
            const auto count = mk::private_array<unsigned>(K);
            for (unsigned j = 0; j < K * D; ++j)
                sum[j] = 0.0F;
            for (unsigned k = 0; k < K; ++k)
                count[k] = 0U;

            const auto n = p.size() / D;
            mk::for_(mk::global_id() * run, n, mk::global_size() * run, [&](auto first) {
                mk::for_(first, mk::min(first + run, n), [&](auto i) {
                    std::vector<mk::val<float>> x;
                    for (unsigned d = 0; d < D; ++d)
                        x.push_back(p[i * D + d]);
                    mk::var<float> least = INFINITY;
                    mk::var<unsigned> nearest = 0U;
                    for (unsigned k = 0; k < K; ++k) {
                        mk::var<float> distance = 0.0F;
                        for (unsigned d = 0; d < D; ++d) {
                            const auto gap = x[d] - centre[k * D + d];
                            distance += gap * gap;
                        }
                        nearest = mk::select(distance < least, k, nearest);
                        least = mk::select(distance < least, distance, least);
                    }
                    // Indexing by `nearest` would push the arrays out of a GPU's registers.
                    for (unsigned k = 0; k < K; ++k) {
                        count[k] += mk::cast<unsigned>(nearest == k);
                        for (unsigned d = 0; d < D; ++d)
                            sum[k * D + d] += mk::select(nearest == k, x[d], 0.0F);
                    }
                });
            });

            // Item by item, so that both these stores and the next kernel's loads are contiguous.
            const auto store = [](auto own, unsigned size, auto out) {
                for (unsigned j = 0; j < size; ++j)
                    out[j * mk::global_size() + mk::global_id()] = own[j];
            };
            store(sum, K * D, sums);
            store(count, K, counts);
        });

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
    // A CPU wants a long run for each work-item; a GPU wants neighbouring items to read neighbouring points.
    const bool cpu = !plan.gpu;
    const std::size_t group = std::min<std::size_t>(plan.group_size, 128);
    // Enough groups to fill the device, and few enough points for each item that its float sums stay
    // accurate.
    const std::size_t groups = std::max<std::size_t>(plan.units * (cpu ? 16 : 4), n / (4096 * group));
    const std::size_t items = std::min(groups, (n + group - 1) / group) * group;
    const std::size_t run = cpu ? (n + items - 1) / items : 1;

    mk::vector<float> sums(q, items * K * D, mk::uninitialized);
    mk::vector<unsigned> counts(q, items * K, mk::uninitialized);
    for (int i = 0; i < iterations; ++i) {
        assign(mk::grid(items).group(group), points, centres, run, sums, counts);
        move(mk::grid(K * D * group).group(group), sums, counts, centres);
    }
}
