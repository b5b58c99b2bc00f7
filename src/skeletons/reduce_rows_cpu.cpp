// Along rows on a CPU: each work-item folds a contiguous share, many packets to a block.

#include "skeletons/reduction.hpp"

namespace metakern::skeleton {
namespace {

constexpr std::size_t granule = max_block;

/// How many packets make a block: fewer where the code for each is long, since it is unrolled.
unsigned packets_per_block(const reduction& job, unsigned lanes) {
    if (job.found.has_maths || job.found.cost > 16)
        return 2;
    return job.found.widest <= 2 && lanes > 1 && job.channels == 1 &&
                   job.recipe.what != detail::statistic::fold
               ? 16
               : 8;
}

void fold_range(const folding& rules, variables& total, const position& row, const position& begin,
                const position& end, const position& cols, unsigned lanes, unsigned packets) {
    const position blocks_end = named("blocks_end", end - (end - begin) % (lanes * packets));
    for_(begin, blocks_end, lanes * packets, [&](const position& col) {
        std::vector<position> at;
        for (unsigned k = 0; k < packets; ++k)
            at.push_back(col + k * lanes);
        rules.add(total, rules.block(row, at, lanes, cols));
    });
    // What is left makes one block of single packets, and one of single elements.
    const auto fold_rest = [&](const position& from, const position& to, unsigned width) {
        if_(from < to, [&] {
            variables block("block", rules->complete(rules.block(row, std::array{from}, width, cols)));
            for_(from + width, to, width, [&](const position& col) {
                block.set(rules->combine(block.get(), rules.block(row, std::array{col}, width, cols), 1));
            });
            rules.add(total, block.get());
        });
    };
    const position packets_end = lanes == 1 ? blocks_end : named("packets_end", end - (end - begin) % lanes);
    if (lanes > 1)
        fold_rest(blocks_end, packets_end, lanes);
    fold_rest(packets_end, end, 1);
}

} // namespace

void reduce_rows_on_cpu(const reduction& job) {
    const unsigned lanes = lanes_for(job.found, job.c.plan());
    const unsigned packets = packets_per_block(job, lanes);
    const chunks cut(job.extent, cpu_items_for(job.extent.size() * job.channels, job.found, job.c.plan()),
                     granule);
    const chunk_loop loop(job.extent, cut);
    job.c.prefetch_inputs();
    if (job.whole) {
        const single_result result(job, cut.items);
        job.c.launch(job.name, {job.variant(), lanes, packets}, cut.items, 1, [&] {
            const folding rules(job);
            variables total("total", rules->identity(1));
            loop.run([&](const position& /*unit*/, const position& row, const position& begin,
                         const position& end) {
                fold_range(rules, total, row, begin, end, loop.cols(), lanes, packets);
            });
            result.publish(rules, total.get());
        });
        return result.complete();
    }
    const bool split = cut.parts > 1;
    const span<dynamic> partials = split ? job.partials(cut.units) : job.results;
    job.c.launch(job.name, {job.variant(), lanes, packets, split}, cut.items, 1, [&] {
        const folding rules(job);
        loop.run([&](const position& unit, const position& row, const position& begin, const position& end) {
            variables total("total", rules->identity(1));
            fold_range(rules, total, row, begin, end, loop.cols(), lanes, packets);
            split ? store_words(partials, unit, total.get()) : rules.store_result(row, total.get());
        });
    });
    if (split)
        merge_parts(job, partials, job.extent.rows, cut.parts);
}

} // namespace metakern::skeleton
