// Along rows on a CPU: each work-item folds a contiguous share, many packets to a block.

#include "skeletons/chunks.hpp"
#include "skeletons/reduction.hpp"

namespace metakern::skeleton {
namespace {

constexpr std::size_t granule = max_block;

/// How many packets make a block: fewer where the code for each is long, since it is unrolled.
unsigned packets_per_block(const reduction& job, unsigned lanes) {
    if (job.found.has_maths || job.found.cost > 16)
        return 2;
    // Folding a block's lanes costs most beside narrow elements, and where each lane has an index.
    const detail::statistic what = job.recipe.what;
    const bool dear_lanes =
        job.found.widest <= 2 || what == detail::statistic::argmin || what == detail::statistic::argmax;
    return dear_lanes && lanes > 1 && job.channels == 1 && job.commutes ? 16 : 8;
}

/// Which of the three loops over a row's part can have work. Short rows are quicker without the others.
struct tiers {
    unsigned lanes, packets;
    bool blocks, singles;

    [[nodiscard]] std::uint64_t variant() const {
        return lanes | packets << 8U | unsigned(blocks) << 16U | unsigned(singles) << 17U;
    }
};

tiers choose_tiers(const reduction& job) {
    const auto [rows, cols] = job.extent;
    unsigned lanes = lanes_for(job.found, job.c.plan());
    if (rows > 1)
        lanes = unsigned(std::min<std::size_t>(lanes, cols < 4 ? 1 : std::bit_floor(cols)));
    const unsigned packets = packets_per_block(job, lanes);
    const bool blocks = rows == 1 || cols >= lanes * packets;
    return {lanes, packets, blocks, blocks || lanes == 1 || cols % lanes != 0};
}

void fold_range(const folding& rules, variables& total, const position& row, const position& begin,
                const position& end, const position& cols, const tiers& t) {
    const unsigned lanes = t.lanes;
    const position blocks_end =
        t.blocks ? named("blocks_end", end - (end - begin) % (lanes * t.packets)) : begin;
    if (t.blocks) {
        for_(begin, blocks_end, lanes * t.packets,
             [&](const position& col) { rules.add(total, rules.block(row, col, t.packets, lanes, cols)); });
    }
    // What is left makes one block of single packets, and one of single elements.
    const auto fold_rest = [&](const position& from, const position& to, unsigned width) {
        if_(from < to, [&] {
            variables block("block", rules->complete(rules.block(row, from, 1, width, cols)));
            for_(from + width, to, width, [&](const position& col) {
                block.set(rules->combine(block.get(), rules.block(row, col, 1, width, cols), 1));
            });
            rules.add(total, block.get());
        });
    };
    const position packets_end = lanes == 1 ? blocks_end : named("packets_end", end - (end - begin) % lanes);
    if (lanes > 1)
        fold_rest(blocks_end, packets_end, lanes);
    if (t.singles)
        fold_rest(packets_end, end, 1);
}

} // namespace

void reduce_rows_on_cpu(const reduction& job) {
    const tiers t = choose_tiers(job);
    const chunks cut(job.extent, cpu_items_for(job.extent.size() * job.channels, job.found, job.c.plan()),
                     granule);
    const chunk_loop loop(job.extent, cut);
    job.c.prefetch_inputs();
    if (job.whole) {
        const single_result result(job, cut.items);
        job.c.launch(job.name, {job.variant(), t.variant()}, cut.items, 1, [&] {
            const folding rules(job);
            variables total("total", rules->identity(1));
            loop.run([&](const position& /*unit*/, const position& row, const position& begin,
                         const position& end) { fold_range(rules, total, row, begin, end, loop.cols(), t); });
            result.publish(rules, total.get());
        });
        return result.complete();
    }
    const bool split = cut.parts > 1;
    const span<dynamic> partials = split ? job.partials(cut.units) : job.results;
    job.c.launch(job.name, {job.variant(), t.variant(), split}, cut.items, 1, [&] {
        const folding rules(job);
        loop.run([&](const position& unit, const position& row, const position& begin, const position& end) {
            variables total("total", rules->identity(1));
            fold_range(rules, total, row, begin, end, loop.cols(), t);
            split ? store_words(partials, unit, total.get()) : rules.store_result(row, total.get());
        });
    });
    if (split)
        merge_parts(job, partials, job.extent.rows, cut.parts);
}

} // namespace metakern::skeleton
