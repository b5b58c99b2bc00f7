// The steps that every form of reduction shares.

#include "skeletons/reduction.hpp"

namespace metakern::skeleton {

/// One packet for each channel: together they hold `lanes` pixels, as they lie in memory.
std::vector<leaves> folding::lift_packets(const position& row, const position& first, unsigned offset,
                                          unsigned lanes) const {
    const position col = first + offset;
    std::vector<leaves> packets;
    for (unsigned k = 0; k < job_.channels; ++k) {
        leaves offsets;
        for (unsigned lane = 0; lane < lanes; ++lane)
            offsets.emplace_back(offset + (k * lanes + lane) / job_.channels);
        packets.push_back(rules_->lift(
            job_.c.evaluate(job_.element, row, col * job_.channels + k * lanes, lanes), join_lanes(offsets)));
    }
    return packets;
}

leaves folding::split_channels(const std::vector<leaves>& packets, unsigned lanes) const {
    if (job_.channels == 1)
        return packets[0];
    leaves by_channel;
    for (unsigned channel = 0; channel < job_.channels; ++channel) {
        for (std::size_t leaf = 0; leaf < packets[0].size(); ++leaf) {
            if (lanes == 1 || !type_of(packets[0][leaf]).is_vector()) {
                by_channel.push_back(packets[channel][leaf]);
                continue;
            }
            leaves scalars;
            for (unsigned at = channel; at < lanes * job_.channels; at += job_.channels)
                scalars.push_back(pick_lanes(packets[at / lanes][leaf], std::array{at % lanes}));
            by_channel.push_back(join_lanes(scalars));
        }
    }
    return by_channel;
}

leaves folding::block(const position& row, const position& col, unsigned count, unsigned lanes,
                      const position& cols) const {
    std::vector<leaves> steps;
    for (unsigned offset = 0; offset < count * lanes; offset += lanes) {
        const std::vector<leaves> packets = lift_packets(row, col, offset, lanes);
        leaves& step = steps.emplace_back(job_.commutes ? leaves() : split_channels(packets, lanes));
        for (std::size_t k = 0; job_.commutes && k < packets.size(); ++k)
            step.insert(step.end(), packets[k].begin(), packets[k].end());
    }
    if (!job_.commutes)
        return fold_in_order(steps, lanes, [&](const leaves& a, const leaves& b, unsigned width) {
            return rules_->combine(a, b, width);
        });
    leaves folded =
        fold_tree(steps, [&](const leaves& a, const leaves& b) { return rules_->combine(a, b, lanes); });
    // The channels are pulled apart only now, once for all steps.
    const auto share = std::ptrdiff_t(folded.size() / job_.channels);
    std::vector<leaves> packets;
    for (auto first = folded.begin(); first != folded.end(); first += share)
        packets.emplace_back(first, first + share);
    folded = split_channels(packets, lanes);
    for (unsigned half = lanes / 2; half != 0; half /= 2)
        folded = rules_->mix(lanes_from(folded, 0, 1, half), lanes_from(folded, half, 1, half), half);
    return rules_->locate(folded, job_.whole ? row * cols + col : col, 1U);
}

leaves folding::merge_team(const leaves& total, const index32& team) const {
    if (job_.c.plan().group_size == 1)
        return total;
    return fold_team(
        total, [&](const leaves& a, const leaves& b) { return rules_->merge(a, b, 1); }, team);
}

leaves folding::merge_partials(const span<dynamic>& partials, const position& first, const position& count,
                               const position& rank, const index32& team) const {
    variables total("total", rules_->identity(1));
    const auto add = [&](const position& k) {
        total.set(rules_->merge(total.get(), load_words(partials, first + k, total.get()), 1));
    };
    if (job_.commutes) {
        for_(rank, count, team, add);
    } else {
        const position share = named("share", (count + team - 1U) / team);
        for_(rank * share, metakern::min(rank * share + share, count), add);
    }
    return merge_team(total.get(), team);
}

void folding::store_result(const position& segment, const leaves& total) const {
    const leaves values = rules_->finish(total, job_.count);
    const std::size_t share = values.size() / job_.channels;
    for (unsigned k = 0; k < job_.channels; ++k)
        job_.results[segment * job_.channels + k] =
            assemble(job_.recipe.result, std::span(values).subspan(k * share, share));
}

void merge_parts(const reduction& job, span<dynamic> partials, std::size_t segments, std::size_t parts) {
    const std::size_t group = job.c.plan().group_size;
    // A segment of very many parts is merged in runs first, so that the whole device takes part.
    const std::size_t longest_run = job.c.plan().gpu ? 16 * group : parts;
    for (bool last = false; !last;) {
        const std::size_t run = parts <= longest_run ? parts : longest_run / 4;
        const std::size_t runs = divide_up(parts, run);
        const std::size_t team_size = std::min(group, std::bit_ceil(divide_up(run, 4)));
        const std::size_t per_team = job.c.plan().gpu ? 1 : divide_up(segments, job.c.plan().resident);
        last = runs == 1;
        const span<dynamic> merged = last ? partials : job.partials(segments * runs);
        const position all_parts = argument(parts, "parts");
        const position run_parts = argument(run, "run");
        const position segment_runs = argument(runs, "runs");
        const position units = argument(segments * runs, "units");
        const position team_units = argument(per_team, "units_per_team");
        const index32 team = argument(std::uint32_t(team_size), "team");
        job.c.launch(
            "merge_partials", {job.variant(), last},
            divide_up(divide_up(segments * runs, per_team) * team_size, group), group, [&] {
                const folding rules(job);
                const position rank = named("rank", local_id() & (team - 1U));
                const auto merge_unit = [&](const position& unit) {
                    const position first =
                        last ? position(0U) : named("first", unit % segment_runs * run_parts);
                    const position count =
                        named("count", select(unit < units, metakern::min(run_parts, all_parts - first), 0U));
                    const leaves total = rules.merge_partials(
                        partials, (last ? unit : unit / segment_runs) * all_parts + first, count, rank, team);
                    if_(unit < units && rank == 0U,
                        [&] { last ? rules.store_result(unit, total) : store_words(merged, unit, total); });
                };
                if (job.c.plan().gpu)
                    merge_unit(named("unit", global_id() / team));
                else
                    for_(global_id() * team_units, (global_id() + 1U) * team_units, merge_unit);
            });
        partials = merged;
        parts = runs;
    }
}

single_result::single_result(const reduction& job, std::size_t groups)
    : job_(job), groups_(groups), partials_(job.partials(groups)), counter_(job.c.counter()) {}

void single_result::publish(const folding& rules, const leaves& total) const {
    const std::size_t group = job_.c.plan().group_size;
    const val<bool> leads = group == 1 ? val<bool>(true) : local_id() == 0U;
    const auto as_leader = [&](const auto& body) { group == 1 ? body() : void(if_(leads, body)); };
    if (!job_.c.plan().device_fence) {
        return as_leader([&] {
            if_(group_count() == 1U, [&] { rules.store_result(0U, total); }).else_([&] {
                store_words(partials_, group_id(), total);
            });
        });
    }
    variables result("result_total", total);
    if_(group_count() > 1U, [&] {
        var<std::uint32_t> finished("finished", 0U);
        as_leader([&] {
            store_words(partials_, group_id(), total);
            device_fence();
            finished = atomic_add(counter_[0], 1U) + 1U;
            device_fence();
        });
        if (group > 1) {
            const local_span<std::uint32_t> shared = local_array<std::uint32_t>(1, "shared_finished");
            as_leader([&] { shared[0] = finished; });
            barrier();
            finished = shared[0];
        }
        if_(finished != group_count(), [] { return_(); });
        result.set(rules.merge_partials(partials_, 0U, group_count(), group == 1 ? position(0U) : local_id(),
                                        std::uint32_t(group)));
        as_leader([&] { counter_[0] = 0U; });
    });
    as_leader([&] { rules.store_result(0U, result.get()); });
}

void single_result::complete() const {
    if (groups_ > 1 && !job_.c.plan().device_fence)
        merge_parts(job_, partials_, 1, groups_);
}

} // namespace metakern::skeleton
