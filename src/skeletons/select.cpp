// Selection: a scan of flags. Counting needs no general operator, so a warp does it with votes and a CPU
// without branches.

#include "skeletons/tile_chain.hpp"

#include <metakern/algorithm/select.hpp>

namespace metakern {
namespace skeleton {
namespace {

constexpr std::size_t cpu_tile_bytes = std::size_t{16} << 10U;

struct selection {
    call& c;
    const detail::select_request& request;
    fragment probe, emit;
    position size;
    span<dynamic> count;

    /// The flag at position `i`, and the element's leaves.
    [[nodiscard]] std::pair<val<bool>, leaves> look_at(const position& i) const {
        const leaves both = c.evaluate(probe, 0U, i);
        return {both[0], leaves(both.begin() + 1, both.end())};
    }
    void write(const position& rank, const leaves& element) const { c.apply(emit, {leaves{rank}, element}); }
};

void select_on_cpu(const selection& job, tile_chain& chain, std::size_t tile_size) {
    chain.launch(job.request.name, tile_size, 1, [&](const position& tile) {
        const private_leaves kept("kept", zeros_of(job.request.element), tile_size);
        var<std::uint32_t> count("count", 0U);
        for_(tile * tile_size, metakern::min((tile + 1U) * tile_size, job.size), [&](const position& i) {
            const auto [keeps, element] = job.look_at(i);
            kept.set(count, element);
            count += keeps;
        });
        if (const std::optional<prefix> before = chain.exchange(tile, {position(count)})) {
            const position first = named("first", before->value[0]);
            for_(position(0U), count, [&](const position& k) { job.write(first + k, kept.get(k)); });
            if_(tile == chain.tiles() - 1U, [&] { job.count[0] = first + count; });
        }
    });
}

/// A team, which is a warp or one work-item, reads `steps` runs of one element for each member.
void select_on_gpu(const selection& job, tile_chain& chain, type total_type, std::size_t group,
                   unsigned steps) {
    const unsigned team = job.c.plan().warps ? warp::size : 1;
    chain.launch(job.request.name, steps, group, [&](const position& tile) {
        const index32 member = named("member", index32(local_id()) % team);
        const position first =
            named("first", tile * (group * steps) + ((index32(local_id()) - member) * steps + member));
        const auto votes = [&](const val<bool>& keeps) {
            return team == 1 ? index32(keeps) : warp::ballot(keeps);
        };
        std::deque<variables> items;
        var<std::uint32_t> flags("flags", 0U);
        for (unsigned step = 0; step < steps; ++step)
            items.emplace_back("item", zeros_of(job.request.element));
        const auto load = [&](bool whole) {
            index32 found = 0U;
            for (unsigned step = 0; step < steps; ++step) {
                const position i = first + step * team;
                const auto [keeps, element] = job.look_at(whole ? i : metakern::min(i, job.size - 1U));
                found |= select(whole ? keeps : keeps && i < job.size, 1U << step, 0U);
                items[step].set(element);
            }
            flags = found;
        };
        if_((tile + 1U) * (group * steps) <= job.size, [&] { load(true); }).else_([&] { load(false); });

        index32 team_count = popcount(flags);
        for (unsigned distance = 1; distance < team; distance *= 2)
            team_count += warp::shuffle(team_count, member ^ distance);
        const auto [before_team, total] =
            scan_teams(chain, job.c.plan(), group, {cast(total_type, team_count)});
        const std::optional<prefix> before_tile = chain.exchange(tile, total);
        if (!before_tile)
            return;
        any rank = named("rank", chain.join(*before_tile, before_team).value[0]);
        for (unsigned step = 0; step < steps; ++step) {
            const val<bool> keeps = (flags & 1U << step) != 0U;
            const index32 kept = votes(keeps);
            if_(keeps, [&] { job.write(rank + popcount(kept & ((1U << member) - 1U)), items[step].get()); });
            rank = named("rank", rank + popcount(kept));
        }
        if_(tile == chain.tiles() - 1U && local_id() == group - 1,
            [&job, last = rank] { job.count[0] = last; });
    });
}

} // namespace
} // namespace skeleton

std::size_t detail::run_selection(const select_request& request) {
    using namespace skeleton;
    if (request.size == 0)
        return 0;
    call c;
    const fragment probe =
        c.record([&](const position& /*row*/, const position& i) { return request.probe(i); });
    const fragment emit = c.record({kind::uint64, request.element}, [&](std::span<const handle> x) {
        return request.emit(position(x[0]), x[1]), handle{};
    });
    const traits& found = c.prepare({1, request.size}, overlap::resolve, false);
    const bool tiled = uses_tiles(c.plan());
    const type total = tiled && request.size <= UINT32_MAX ? kind::uint32 : kind::uint64;
    const auto plus = [](const handle& a, const handle& b) { return binary(operation::add, a, b); };
    const fragment op = c.record({total, total}, [&](std::span<const handle> x) { return plus(x[0], x[1]); });
    const selection job{
        c, request, probe, emit, metakern::argument(request.size, "size"), c.mailbox(kind::uint64, 1)};

    const std::size_t bytes = std::max<std::size_t>(request.element.size(), 4);
    const std::size_t group = c.plan().group_size;
    const std::size_t budget = !c.plan().warps                                           ? 32
                               : found.cost > 16 || request.size < 4 * c.plan().resident ? 32
                                                                                         : 128;
    const auto steps = unsigned(std::clamp<std::size_t>(budget / bytes, 1, 32));
    const std::size_t tile_size = tiled ? group * steps : std::max<std::size_t>(cpu_tile_bytes / bytes, 64);
    const std::uint64_t zero = 0;
    tile_chain chain(c, divide_up(request.size, tile_size), total, plus, op, &zero);
    tiled ? select_on_gpu(job, chain, total, group, steps) : select_on_cpu(job, chain, tile_size);
    std::uint64_t count = 0;
    c.read_mailbox(&count, sizeof count);
    c.finish();
    return count;
}

} // namespace metakern
