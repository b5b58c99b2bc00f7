// Along rows on a GPU. A team of work-items, from one to a whole group, sweeps a row or a part of it in
// tiles.

#include "skeletons/reduction.hpp"

namespace metakern::skeleton {
namespace {

constexpr std::size_t long_job_bytes = std::size_t{128} << 20U;

struct tiling {
    unsigned lanes = 1;
    unsigned steps = 1; ///< packets that a work-item has in flight
    std::size_t team = 1;
    std::size_t parts = 1; ///< of each row
    std::size_t groups = 1;
    std::size_t head = 0; ///< columns before the first packet, so that it is aligned
};

tiling choose_tiling(const reduction& job) {
    const schedule& plan = job.c.plan();
    const auto [rows, cols] = job.extent;
    tiling t;
    t.lanes = lanes_for(job.found, plan);
    const bool may_shift = t.lanes > 1 && rows == 1 && job.channels == 1;
    const std::optional<std::size_t> head = may_shift ? job.c.align_loads(t.lanes) : std::nullopt;
    t.head = std::min(head.value_or(0), cols);
    // Misaligned packets pay only where a row has room for many.
    const bool aligned = head || job.c.align_to_rows(t.lanes);
    if (rows > 1 && cols < (aligned ? 1 : job.found.narrowest >= 4 ? 64 : 4) * t.lanes)
        t.lanes = 1;
    const std::size_t in_flight = !aligned && t.lanes > 4 ? 32 : 64;
    const std::size_t packet_bytes = std::max<std::size_t>(t.lanes * job.channels * job.found.bytes, 1);
    t.steps = job.found.has_maths
                  ? 2
                  : unsigned(std::clamp<std::size_t>(std::bit_floor(in_flight / packet_bytes), 1, 8));

    const std::size_t packets = divide_up(cols, t.lanes);
    const std::size_t slots = divide_up(packets, t.steps); // work-items that would each take one turn
    // A fold in order merges its team on every turn, which a warp does without a barrier.
    const std::size_t largest_team = plan.warps && !job.commutes && job.whole ? warp::size : plan.group_size;
    t.team = rows == 1 ? largest_team : std::min(largest_team, std::bit_ceil(slots));
    if (rows > 1 && slots <= t.team && t.team <= warp::size) {
        // A short row takes one turn, with as few idle loads and as small a team as will do.
        if (t.team > 1 && 2 * divide_up(packets, t.team / 2) <= 3 * std::size_t{t.steps})
            t.team /= 2;
        t.steps = unsigned(divide_up(packets, t.team));
    }
    if (t.team > warp::size && rows * warp::size >= plan.resident &&
        (job.whole || slots < 4 * plan.group_size))
        t.team = warp::size;
    // One row is shared by the work-items that are resident at once. Several need finer parts to balance.
    // Code with many registers fits fewer, so a long job takes two waves, which leaves less of the last one
    // idle.
    const std::size_t waves = job.extent.size() * job.found.widest >= long_job_bytes ? 2 : 1;
    const std::size_t wanted_teams = plan.resident / t.team * (rows == 1 ? waves : 8);
    t.parts = std::clamp<std::size_t>(wanted_teams / rows, 1, divide_up(slots, t.team * (rows == 1 ? 1 : 4)));
    t.groups = divide_up(rows * t.parts * t.team, plan.group_size);
    if (job.whole)
        t.groups = std::min(t.groups, plan.resident / plan.group_size * waves);
    return t;
}

class sweep {
public:
    sweep(const reduction& job, const tiling& t, const position& cols, const position& head,
          const position& parts, const index32& team)
        : rules(job), lanes_(t.lanes), steps_(t.steps), cols_(cols), head_(head), parts_(parts),
          packets_end_(lanes_ == 1 ? cols : named("packets_end", cols - (cols - head) % lanes_)), team_(team),
          rank_(named("rank", index32(local_id()) & (team - 1U))) {}

    /// Folds this work-item's share of a part, in any order. The parts take tiles in turn.
    void any_order(variables& total, const position& row, const position& part) const {
        const index32 stride = team_ * lanes_;
        for_(head_ + part * (stride * steps_) + rank_ * lanes_, packets_end_, parts_ * (stride * steps_),
             [&](const position& col) { rules.add(total, turn(row, col, stride, steps_)); });
        // Counting on from the packets' end, the head follows the last column.
        if (lanes_ > 1)
            for_(packets_end_ + part * team_ + rank_, cols_ + head_, parts_ * team_,
                 [&](const position& k) { rules.add(total, single(row, select(k < cols_, k, k - cols_))); });
    }

    /// Folds a contiguous part in order, and leaves the team's total with its first member. The whole group
    /// must call it.
    void in_order(variables& total, const position& row, const position& part, const val<bool>& active,
                  bool team_is_warp) const {
        const auto add_singles = [&](const position& from, const position& to) {
            for_(from, to, [&](const position& col) { rules.add(total, single(row, col)); });
        };
        if (lanes_ > 1)
            if_(part == 0U, [&] { add_singles(0U, head_); });
        const unsigned share = lanes_ * steps_;
        const index32 tile = team_ * share;
        const position tiles = named("tiles", ((cols_ + tile - 1U) / tile + parts_ - 1U) / parts_);
        for_(position(0U), tiles, [&](const position& k) {
            const position first = named("first", head_ + (part * tiles + k) * tile);
            if (team_is_warp)
                return void(if_(active && first < packets_end_, [&] { fold_by_warp(total, row, first); }));
            const position col = named("col", first + rank_ * share);
            variables own("own", rules->identity(1));
            if_(active && col < packets_end_,
                [&] { own.set(rules->promote(turn(row, col, lanes_, steps_))); });
            total.set(rules->merge(total.get(), rules.merge_team(own.get(), team_), 1));
        });
        if (lanes_ > 1)
            if_(active && part == parts_ - 1U, [&] { add_singles(packets_end_, cols_); });
    }

    [[nodiscard]] const index32& rank() const { return rank_; }

    folding rules;

private:
    [[nodiscard]] leaves single(const position& row, const position& col) const {
        return rules.block(row, col, 1, 1, cols_);
    }

    /// Folds a warp's tile in order, in runs. Packets are read side by side, one to a run, so that the loads
    /// coalesce; scalars would then take too many shuffles.
    void fold_by_warp(variables& total, const position& row, const position& first) const {
        const unsigned runs = lanes_ > 1 ? steps_ : 1;
        const unsigned share = lanes_ * steps_ / runs;
        const index32 left =
            named("left", index32(metakern::min(packets_end_ - first, runs * warp::size * share)));
        const auto offset = [&](unsigned run) { return (run * warp::size + rank_) * share; };
        // A lane past the end reads the first packets again, and no lane below takes its block.
        std::vector<leaves> blocks;
        for (unsigned run = 0; run < runs; ++run)
            blocks.push_back(held("block", turn(row, first + select(offset(run) < left, offset(run), 0U),
                                                lanes_, steps_ / runs)));
        for (unsigned run = 0; run < runs; ++run) {
            leaves& block = blocks[run];
            for (unsigned distance = 1; distance < warp::size; distance *= 2)
                block = choose(offset(run) + distance * share < left,
                               rules->combine(block, shuffle_down(block, distance), 1), block);
            if (run > 0)
                blocks[0] = choose(offset(run) < left, rules->combine(blocks[0], block, 1), blocks[0]);
        }
        rules.add(total, blocks[0]);
    }

    /// One block of `steps` packets `stride` apart. A packet past the end reads the first again and is
    /// dropped, so that no load waits for a branch.
    [[nodiscard]] leaves turn(const position& row, const position& col, const index32& stride,
                              unsigned steps) const {
        std::vector<val<bool>> inside;
        std::vector<leaves> blocks;
        for (unsigned k = 0; k < steps; ++k) {
            const position at = col + k * stride;
            inside.push_back(at < packets_end_);
            blocks.push_back(
                held("packet", rules.block(row, k == 0 ? col : position(select(inside[k], at, col)), 1,
                                           lanes_, cols_)));
        }
        leaves block = rules->complete(blocks[0]);
        for (unsigned k = 1; k < steps; ++k)
            block = choose(inside[k], rules->combine(block, blocks[k], 1), block);
        return block;
    }

    unsigned lanes_, steps_;
    position cols_, head_, parts_, packets_end_;
    index32 team_, rank_;
};

} // namespace

void reduce_rows_on_gpu(const reduction& job) {
    const tiling t = choose_tiling(job);
    const std::size_t group = job.c.plan().group_size;
    const bool flat = job.extent.rows == 1;
    const bool split = t.parts > 1;
    if (flat) // it halves the speed of short rows
        job.c.keep_inputs_in_cache();
    const position cols = argument(job.extent.cols, flat ? "size" : "cols");
    const position head = flat ? argument(t.head, "head") : position(literal(0U));
    const position parts = argument(t.parts, "parts");
    const position units = argument(job.extent.rows * t.parts, "units");
    const index32 team_bits = argument(std::uint32_t(std::countr_zero(t.team)), "team_bits");
    if (job.whole) {
        const single_result result(job, t.groups);
        job.c.launch(job.name, {job.variant(), t.lanes, t.steps}, t.groups, group, [&] {
            const sweep s(job, t, cols, head, parts,
                          flat ? index32(std::uint32_t(t.team)) : named("team", 1U << team_bits));
            variables total("total", s.rules->identity(1));
            if (!job.commutes) {
                const position part = named("part", global_id() / t.team);
                s.in_order(total, 0U, part, part < parts, job.c.plan().warps);
                total.set(choose(s.rank() == 0U, total.get(), s.rules->identity(1)));
            } else if (flat) {
                s.any_order(total, 0U, group_id());
            } else {
                for_(global_id() >> team_bits, units, (group_count() * group) >> team_bits,
                     [&](const position& unit) {
                         s.any_order(total, named("row", unit / parts), named("part", unit % parts));
                     });
            }
            result.publish(s.rules, s.rules.merge_team(total.get(), std::uint32_t(group)));
        });
        return result.complete();
    }
    const span<dynamic> partials = split ? job.partials(job.extent.rows * t.parts) : job.results;
    job.c.launch(job.name, {job.variant(), t.lanes, t.steps, split}, t.groups, group, [&] {
        const index32 team = named("team", 1U << team_bits);
        const sweep s(job, t, cols, head, split ? parts : position(1U), team);
        const position unit = named("unit", global_id() >> team_bits);
        const position row = split ? named("row", unit / parts) : unit;
        const position part = split ? named("part", unit % parts) : position(0U);
        variables total("total", s.rules->identity(1));
        if (job.commutes) {
            if_(unit < units, [&] { s.any_order(total, row, part); });
            total.set(s.rules.merge_team(total.get(), team));
        } else {
            s.in_order(total, row, part, unit < units, false);
        }
        if_(unit < units && s.rank() == 0U, [&] {
            split ? store_words(partials, unit, total.get()) : s.rules.store_result(row, total.get());
        });
    });
    if (split)
        merge_parts(job, partials, job.extent.rows, t.parts);
}

} // namespace metakern::skeleton
