// The scan skeleton: what happens within a tile. tile_chain links the tiles.

#include "skeletons/tile_chain.hpp"

#include <metakern/algorithm/scan.hpp>

namespace metakern {
namespace skeleton {
namespace {

/// A CPU tile is read twice, so it must stay in a core's own cache.
constexpr std::size_t cpu_tile_bytes = std::size_t{128} << 10U;

struct scan_job {
    call& c;
    const detail::scan_request& request;
    const traits& found;
    fragment element, op, emit;
};

/// Lane k takes lane k - distance; the first lanes take `entering`, or the last lanes.
leaves shifted(const leaves& packet, unsigned lanes, unsigned distance, const leaves* entering = nullptr) {
    std::vector<leaves> picked;
    for (unsigned lane = 0; lane < lanes; ++lane)
        picked.push_back(lane < distance && entering != nullptr
                             ? *entering
                             : lanes_from(packet, (lane - distance) % lanes, 1, 1));
    return join_leaves(picked);
}

leaves scan_lanes(const tile_chain& chain, leaves packet, unsigned lanes) {
    for (unsigned distance = 1; distance < lanes; distance *= 2) {
        const leaves folded = chain.fold(shifted(packet, lanes, distance), packet, lanes);
        leaves moves;
        for (unsigned lane = 0; lane < lanes; ++lane)
            moves.emplace_back(lane >= distance);
        packet = choose(join_lanes(moves), folded, packet);
    }
    return packet;
}

void scan_on_cpu(const scan_job& job) {
    call& c = job.c;
    const std::size_t n = job.request.size;
    const unsigned lanes = lanes_for(job.found, c.plan());
    const bool commutes = job.request.commutes || c.commutes(job.op);
    const unsigned packets = job.found.has_maths ? 1 : commutes ? 8 : 4;
    const std::size_t tile_size =
        std::max<std::size_t>(std::bit_floor(cpu_tile_bytes / job.found.widest), 1024);
    const bool streams = streaming_pays(n, lanes, job.found, c.plan());
    if (streams)
        c.stream_aligned_stores(lanes);
    c.prefetch_inputs();
    const position size = argument(n, "size");
    tile_chain chain(c, divide_up(n, tile_size), job.request.accumulator, job.request.op, job.op,
                     job.request.init);
    const auto scan_tile = [&](const position& tile) {
        const position begin = named("begin", tile * tile_size);
        const position end = named("end", metakern::min(begin + tile_size, size));
        const auto block = [&](const position& first) {
            std::vector<leaves> loaded;
            for (unsigned k = 0; k < packets; ++k)
                loaded.push_back(held("packet", c.evaluate(job.element, 0U, first + k * lanes, lanes)));
            const auto fold = [&](const leaves& a, const leaves& b, unsigned width) {
                return chain.fold(a, b, width);
            };
            if (commutes)
                loaded = {
                    fold_tree(loaded, [&](const leaves& a, const leaves& b) { return fold(a, b, lanes); })};
            return fold_in_order(loaded, lanes, fold);
        };
        // No tile follows the last, so any valid value serves as its total.
        variables total("total", c.evaluate(job.element, 0U, begin));
        if_(end != size, [&] {
            total.set(block(begin));
            for_(begin + packets * lanes, end, packets * lanes,
                 [&](const position& i) { total.set(chain.fold(total.get(), block(i))); });
        });
        const std::optional<prefix> start = chain.exchange(tile, total.get());
        if (!start)
            return;
        variables carry("carry", start->value);
        const auto advance = [&](const position& i, unsigned width) {
            const leaves before = carry.get();
            const leaves own = scan_lanes(chain, c.evaluate(job.element, 0U, i, width), width);
            const prefix known{before, start->exists || i != 0U};
            const leaves through = chain.extend(known, own, width);
            c.evaluate(job.emit, 0U, i, width,
                       {width == 1 ? before : shifted(through, width, 1, &before), through});
            // From the packet's own total, so that the chain from turn to turn is one operation long.
            carry.set(width == 1 ? through : chain.extend(known, lanes_from(own, width - 1, 1, 1)));
        };
        const position packets_end = lanes == 1 ? begin : named("packets_end", end - (end - begin) % lanes);
        if (lanes > 1)
            for_(begin, packets_end, lanes, [&](const position& i) { advance(i, lanes); });
        for_(packets_end, end, [&](const position& i) { advance(i, 1); });
    };
    chain.launch(job.request.name, lanes | packets << 8U | tile_size << 16U, 1, scan_tile,
                 cpu_items_for(n, job.found, c.plan()));
}

/// A team, which is a warp or one work-item, owns `steps` runs of a packet for each member.
class gpu_tile {
public:
    gpu_tile(const scan_job& job, const tile_chain& chain, unsigned lanes, unsigned steps,
             const position& first, const position& size, const val<bool>& whole)
        : job_(job), chain_(chain), lanes_(lanes),
          width_(std::min(lanes, lanes_for(job.found, job.c.plan()))), steps_(steps),
          team_(job.c.plan().warps ? warp::size : 1), member_(named("member", index32(local_id()) % team_)),
          first_(named("first", first + start_in_tile(member_, steps) * lanes)), size_(size), whole_(whole) {}

    /// Past the end, the last element stands in. It changes no result that is kept.
    void load() {
        items_ = load_items(job_.c, job_.element, steps_ * lanes_, width_, whole_, size_,
                            [&](unsigned k) { return at(k / lanes_) + k % lanes_; });
    }

    /// Scans within the team, and returns its total.
    leaves scan() {
        prefix running{items_[0].get(), false};
        for (unsigned step = 0; step < steps_; ++step) {
            for (unsigned k = step * lanes_ + 1; k < (step + 1) * lanes_; ++k)
                items_[k].set(chain_.fold(items_[k - 1].get(), items_[k].get()));
            leaves through = items_[(step + 1) * lanes_ - 1].get();
            prefix before = running;
            if (team_ > 1) {
                through = scan_warp(chain_, member_, through);
                before = chain_.join(running, {shuffle_up(through, 1), member_ != 0U});
                through = each_leaf(through, [&](const any& x) { return warp::shuffle(x, team_ - 1); });
            }
            before_.push_back({held("before", before.value), before.exists});
            running = {chain_.extend(running, through), true};
        }
        return running.value;
    }

    void emit(const prefix& team_prefix) {
        std::vector<leaves> before;
        std::vector<leaves> through;
        for (unsigned k = 0; k < steps_ * lanes_; ++k) {
            if (k % lanes_ == 0)
                before_[k / lanes_] = chain_.join(team_prefix, before_[k / lanes_]);
            before.push_back(k % lanes_ == 0 ? before_[k / lanes_].value : through.back());
            through.push_back(chain_.extend(before_[k / lanes_], items_[k].get()));
        }
        if_(whole_, [&] {
            for (unsigned k = 0; k < steps_ * lanes_; k += width_) {
                const auto packet = [&](const std::vector<leaves>& all) {
                    return join_leaves({&all[k], &all[k] + width_});
                };
                job_.c.evaluate(job_.emit, 0U, at(k / lanes_) + k % lanes_, width_,
                                {packet(before), packet(through)});
            }
        }).else_([&] {
            for (unsigned k = 0; k < steps_ * lanes_; ++k) {
                const position i = at(k / lanes_) + k % lanes_;
                if_(i < size_, [&] { job_.c.evaluate(job_.emit, 0U, i, 1, {before[k], through[k]}); });
            }
        });
    }

private:
    [[nodiscard]] position at(unsigned step) const { return first_ + step * team_ * lanes_; }

    const scan_job& job_;
    const tile_chain& chain_;
    unsigned lanes_;
    unsigned width_; ///< of an access: a whole packet, or one lane
    unsigned steps_, team_;
    index32 member_;
    position first_, size_;
    val<bool> whole_;
    std::deque<variables> items_;
    std::vector<prefix> before_; ///< each step, within the team
};

void scan_on_gpu(const scan_job& job) {
    call& c = job.c;
    const std::size_t n = job.request.size;

    // Items stay in registers. Long code, or too few tiles to fill the device, asks for fewer.
    const bool fills_device = is_plenty(n, c.plan());
    const std::size_t group = c.plan().warps && fills_device ? 128 : c.plan().group_size;
    const std::size_t budget = !c.plan().warps                        ? 32
                               : job.found.has_maths || !fills_device ? 64
                               : job.found.plain_stores               ? 256
                                                                      : 512;
    const auto items = unsigned(std::clamp<std::size_t>(
        std::bit_floor(budget / std::max<std::size_t>(job.request.accumulator.size(), 4)), 1, 64));
    // Each packet costs a scan of the warp. Where stores do not coalesce anyway, scalars are taken in packets
    // too.
    const unsigned lanes = std::min(job.found.plain_stores ? lanes_for(job.found, c.plan()) : 8U, items);
    c.align_to_rows(lanes);
    c.coalesce_struct_stores();
    const std::size_t tile_size = group * items;
    const position size = argument(n, "size");
    tile_chain chain(c, divide_up(n, tile_size), job.request.accumulator, job.request.op, job.op,
                     job.request.init);
    chain.launch(job.request.name, lanes | items << 8U, group, [&](const position& tile) {
        gpu_tile own(job, chain, lanes, items / lanes, tile * tile_size, size,
                     named("whole", (tile + 1U) * tile_size <= size));
        own.load();
        if (!c.plan().warps)
            barrier(); // in place, the last element may be written only once all have read it
        const auto [before_team, total] = scan_teams(chain, c.plan(), group, own.scan());
        if (const std::optional<prefix> before_tile = chain.exchange(tile, total))
            own.emit(chain.join(*before_tile, before_team));
    });
}

} // namespace
} // namespace skeleton

void detail::run_scan(const scan_request& request) {
    if (request.size == 0)
        return;
    const type t = request.accumulator;
    skeleton::call c;
    const auto element =
        c.record([&](const position& /*row*/, const position& i) { return request.element(i); });
    const auto op = c.record({t, t}, [&](std::span<const handle> x) { return request.op(x[0], x[1]); });
    const auto emit = c.record_at({t, t}, [&](std::span<const handle> x) {
        return request.emit(position(x[1]), x[2], x[3]), handle{};
    });
    const skeleton::scan_job job{c,       request, c.prepare({1, request.size}, overlap::resolve, false),
                                 element, op,      emit};
    skeleton::uses_tiles(c.plan()) ? scan_on_gpu(job) : scan_on_cpu(job);
    c.finish();
}

} // namespace metakern
