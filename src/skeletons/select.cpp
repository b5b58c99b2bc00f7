// Selection: a scan of flags. Counting needs no general operator, so a warp does it with votes and a CPU
// without branches.

#include "skeletons/tile_chain.hpp"

#include <metakern/algorithm/select.hpp>

namespace metakern {
namespace skeleton {
namespace {

struct selection {
    call& c;
    const detail::select_request& request;
    fragment probe, emit;
    position size;
    span<dynamic> count;

    /// The flags at `lanes` positions from `i` on, and the elements' leaves.
    [[nodiscard]] std::pair<any, leaves> look_at(const position& i, unsigned lanes = 1) const {
        const leaves both = c.evaluate(probe, 0U, i, lanes);
        return {both[0], leaves(both.begin() + 1, both.end())};
    }
    void write(const position& rank, const leaves& element) const {
        c.evaluate(emit, 0U, rank, 1, {element});
    }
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
        const position first = named("first", tile * (group * steps) + start_in_tile(member, steps));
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
                found |= select(val<bool>(whole ? keeps : keeps && i < job.size), 1U << step, 0U);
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

/// For a fragment that can be widened. A warp reads `steps` runs of packets, gathers what it keeps in local
/// memory, and writes that out in one piece.
void select_packets_on_gpu(const selection& job, tile_chain& chain, type total_type, std::size_t group,
                           unsigned lanes, unsigned steps) {
    const unsigned share = warp::size * lanes * steps;
    job.c.align_to_rows(lanes);
    chain.launch(job.request.name, steps | lanes << 8U, group, [&](const position& tile) {
        const index32 lane = named("lane", index32(local_id()) % warp::size);
        const index32 own = named("own", index32(local_id()) / warp::size * share);
        const position first = named("first", tile * (group * lanes * steps) + own);
        const local_leaves kept("kept", zeros_of(job.request.element), group * lanes * steps);
        var<std::uint32_t> count("count", 0U);
        const auto keep = [&](const any& flags, const leaves& elements, unsigned width) {
            const auto flag = [&](unsigned k) { return val<bool>(pick_lanes(flags, std::array{k})); };
            index32 here = 0U;
            for (unsigned k = 0; k < width; ++k)
                here += flag(k);
            index32 through = here;
            for (unsigned distance = 1; distance < warp::size; distance *= 2)
                through += select(lane >= distance, warp::shuffle_up(through, distance), 0U);
            var<std::uint32_t> slot("slot", own + count + through - here);
            for (unsigned k = 0; k < width; ++k) {
                if_(flag(k), [&] {
                    kept.set(slot, lanes_from(elements, k, 1, 1));
                    ++slot;
                });
            }
            count += warp::shuffle(through, warp::size - 1);
        };
        if_(first + share <= job.size, [&] {
            std::vector<std::pair<any, leaves>> packets;
            for (unsigned step = 0; step < steps; ++step)
                packets.push_back(job.look_at(first + (step * warp::size + lane) * lanes, lanes));
            for (const auto& [flags, elements] : packets)
                keep(flags, elements, lanes);
        }).else_([&] {
            for_(first, job.size, warp::size, [&](const position& run) {
                const auto [keeps, element] = job.look_at(metakern::min(run + lane, job.size - 1U));
                keep(keeps && run + lane < job.size, element, 1);
            });
        });

        const auto [before_warp, total] = scan_teams(chain, job.c.plan(), group, {cast(total_type, count)});
        const position rank =
            named("rank", chain.join(chain.exchange(tile, total).value(), before_warp).value[0]);
        for_(lane, count, warp::size, [&](const index32& k) { job.write(rank + k, kept.get(own + k)); });
        if_(tile == chain.tiles() - 1U && local_id() == group - 1, [&] { job.count[0] = rank + count; });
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
    const fragment emit = c.record_at({request.element}, [&](std::span<const handle> x) {
        return request.emit(position(x[1]), x[2]), handle{};
    });
    const traits& found = c.prepare({1, request.size}, request.handling, false);
    const bool tiled = uses_tiles(c.plan());
    const type total = tiled && request.size <= UINT32_MAX ? kind::uint32 : kind::uint64;
    const auto plus = [](const handle& a, const handle& b) { return binary(operation::add, a, b); };
    const fragment op = c.record({total, total}, [&](std::span<const handle> x) { return plus(x[0], x[1]); });
    const selection job{
        c, request, probe, emit, metakern::argument(request.size, "size"), c.mailbox(kind::uint64, 1)};

    const std::size_t bytes = std::max<std::size_t>(request.element.size(), 4);
    const std::size_t group = c.plan().group_size;
    const bool fills_device = c.plan().warps && is_plenty(request.size, c.plan());
    // Tiles pass their totals on at a fixed rate, so they are as large as local memory and registers allow.
    const unsigned lanes = fills_device ? lanes_for(found, c.plan()) : 1;
    const auto packets = unsigned(
        std::min<std::size_t>({8, 64 / lanes, gpu_tile_bytes / (group * lanes * request.element.size())}));
    const bool in_packets = lanes > 1 && packets > 0;
    const auto steps =
        unsigned(std::clamp<std::size_t>((fills_device && !found.has_maths ? 128 : 32) / bytes, 1, 32));
    const std::size_t tile_size = in_packets ? group * lanes * packets
                                  : tiled    ? group * steps
                                             : std::max<std::size_t>(c.plan().private_bytes / 4 / bytes, 64);
    const std::uint64_t zero = 0;
    tile_chain chain(c, divide_up(request.size, tile_size), total, plus, op, &zero);
    if (in_packets)
        select_packets_on_gpu(job, chain, total, group, lanes, packets);
    else if (tiled)
        select_on_gpu(job, chain, total, group, steps);
    else
        select_on_cpu(job, chain, tile_size);
    std::uint64_t count = 0;
    c.read_mailbox(&count, sizeof count);
    c.finish();
    return count;
}

} // namespace metakern
