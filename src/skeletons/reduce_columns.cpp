// Down columns. Each lane is a segment of its own, and a work-item takes a strip of packets for a part of the
// rows: one packet on a GPU, where neighbours coalesce, and a long strip on a CPU, which prefetches along
// rows.

#include "skeletons/reduction.hpp"

namespace metakern::skeleton {
namespace {

constexpr std::size_t cpu_strip = 128;

struct layout {
    unsigned lanes, steps;
    std::size_t strip, strips, parts;
};

layout choose_layout(const reduction& job) {
    const schedule& plan = job.c.plan();
    const auto [rows, cols] = job.extent;
    layout l{};
    l.lanes = unsigned(std::min<std::size_t>(lanes_for(job.found, plan), std::bit_floor(cols)));
    if (plan.gpu) {
        l.lanes = std::min(l.lanes, 8U); // each lane's total takes registers
        if ((cols % l.lanes != 0 || !job.c.align_to_rows(l.lanes)) && job.found.narrowest >= 4)
            l.lanes = 1;
    }
    l.steps = job.found.has_maths ? 2 : plan.gpu && l.lanes * job.found.bytes >= 16 ? 4 : 8;
    const std::size_t packets = divide_up(cols, l.lanes);
    l.strip = plan.gpu ? 1 : cpu_strip;
    l.strips = divide_up(packets, l.strip);
    const std::size_t wanted_items =
        plan.gpu ? plan.resident / 2 : cpu_items_for(job.extent.size(), job.found, plan);
    // The partials stay small beside the input.
    const std::size_t affordable =
        std::max<std::size_t>(rows * job.found.widest / 16, (std::size_t{128} << 10U) / cols) /
        job.total_bytes();
    l.parts = std::max<std::size_t>(std::min({wanted_items / l.strips, affordable, rows / l.steps}), 1);
    return l;
}

} // namespace

void reduce_columns(const reduction& job) {
    const layout l = choose_layout(job);
    const bool split = l.parts > 1;
    const bool interleaves = job.commutes && job.c.plan().gpu;
    const std::size_t group = job.c.plan().group_size;
    const position rows = argument(job.extent.rows, "rows");
    const position cols = argument(job.extent.cols, "cols");
    const position strips = argument(l.strips, "strips");
    const position parts = argument(l.parts, "parts");
    const position part_rows = argument(divide_up(job.extent.rows, l.parts), "part_rows");
    const span<dynamic> partials = split ? job.partials(job.extent.cols * l.parts) : job.results;
    job.c.launch(
        job.name, {job.variant(), l.lanes, l.steps, split, true}, divide_up(l.strips * l.parts, group), group,
        [&] {
            const folding rules(job);
            const position part = named("part", global_id() / strips);
            if_(part >= parts, [] { return_(); });
            const position first_col = named("first_col", global_id() % strips * (l.strip * l.lanes));
            const position packets =
                named("packets", metakern::min((cols - first_col + (l.lanes - 1)) / l.lanes, l.strip));
            const auto each_packet = [&](const auto& body) {
                // The last packet steps back to end with the row, and so repeats some columns.
                const auto at = [&](const position& k) {
                    body(k, named("col", metakern::min(first_col + k * l.lanes, cols - l.lanes)));
                };
                l.strip == 1 ? at(0U) : for_(position(0U), packets, at);
            };
            const private_leaves totals("totals", rules->identity(l.lanes), l.strip);
            each_packet(
                [&](const position& k, const position& /*col*/) { totals.set(k, rules->identity(l.lanes)); });

            const position stride = interleaves ? parts : position(1U);
            const position end =
                interleaves ? rows : named("end", metakern::min(part * part_rows + part_rows, rows));
            var<std::size_t> row("row", interleaves ? part : part * part_rows);
            for (const unsigned steps : {l.steps, 1U}) {
                while_([&] { return row + (steps - 1) * stride < end; },
                       [&] {
                           each_packet([&](const position& k, const position& col) {
                               std::vector<leaves> blocks;
                               for (unsigned step = 0; step < steps; ++step) {
                                   const position at = row + step * stride;
                                   blocks.push_back(rules->lift(job.c.evaluate(job.element, at, col, l.lanes),
                                                                cast({kind::uint32, l.lanes}, step)));
                               }
                               const leaves block = fold_tree(blocks, [&](const leaves& a, const leaves& b) {
                                   return rules->combine(a, b, l.lanes);
                               });
                               totals.set(k, rules->merge(totals.get(k),
                                                          rules->promote(rules->locate(block, row, stride)),
                                                          l.lanes));
                           });
                           row += steps * stride;
                       });
            }

            each_packet([&](const position& k, const position& col) {
                const leaves wide = totals.get(k);
                for (unsigned lane = 0; lane < l.lanes; ++lane) {
                    const leaves total = l.lanes == 1 ? wide : lanes_from(wide, lane, 1, 1);
                    if_(col + lane >= first_col + k * l.lanes, [&] {
                        split ? store_words(partials, (col + lane) * parts + part, total)
                              : rules.store_result(col + lane, total);
                    });
                }
            });
        });
    if (split)
        merge_parts(job, partials, job.extent.cols, l.parts);
}

} // namespace metakern::skeleton
