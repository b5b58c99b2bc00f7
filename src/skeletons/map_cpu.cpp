// A map on a CPU: each work-item takes a contiguous share, in packets.

#include "skeletons/chunks.hpp"
#include "skeletons/map.hpp"

#include <optional>

namespace metakern::skeleton {
namespace {

/// Parts of a row start at multiples of this, so that cores share no cache line.
constexpr std::size_t cpu_granule = 128;

/// How many packets a turn of a CPU's loop takes. Light work on narrow elements takes a whole line of the
/// cache, or it would wait for the loop itself.
unsigned cpu_steps(const traits& found, unsigned lanes) {
    constexpr std::size_t line_bytes = 64;
    constexpr unsigned light_cost = 32;
    if (lanes != max_lanes || found.has_maths || found.has_loops || found.has_divergent_loops ||
        found.cost > light_cost)
        return 1;
    return unsigned(divide_up(line_bytes, lanes * found.widest));
}

/// Evaluates the columns [begin, end) one by one. Where their indices leap about, it fetches what they point
/// to far earlier than the core would by itself.
void evaluate_fetching_ahead(call& c, const fragment& body, std::span<const indirection> far,
                             const position& begin, const position& end) {
    constexpr unsigned ahead = 96;
    constexpr unsigned block = 1024;
    constexpr unsigned sample = 8; // two indices this far apart speak for a block
    const auto index_at = [](const indirection& way, const position& col) {
        return position(way.indices[way.first + col]);
    };
    for_(begin, end, block, [&](const position& first) {
        const position last = named("last", metakern::min(first + block, end));
        const position nearby = metakern::min(first + sample, last - 1U);
        position leap = 0U;
        for (const indirection& way : far) {
            const position reach = index_at(way, nearby) - index_at(way, first);
            leap = leap + metakern::min(reach, 0U - reach);
        }
        if_(leap > block && last + ahead <= end, [&] {
            for_(first, last, [&](const position& col) {
                for (const indirection& way : far)
                    prefetch(way.array, index_at(way, col + ahead));
                c.evaluate(body, 0U, col);
            });
        }).else_([&] { for_(first, last, [&](const position& col) { c.evaluate(body, 0U, col); }); });
    });
}

} // namespace

void map_on_cpu(call& c, std::string_view name, const fragment& body, const traits& found) {
    const shape extent = found.extent;
    const unsigned lanes = lanes_for(found, c.plan());
    const bool long_rows = extent.cols >= 8 * cpu_granule;
    const bool streams = long_rows && streaming_pays(extent.size(), lanes, found, c.plan());
    const unsigned steps = long_rows || extent.rows == 1 ? cpu_steps(found, lanes) : 1;
    const chunks cut(extent, cpu_items_for(extent.size(), found, c.plan()), cpu_granule);
    const chunk_loop loop(extent, cut);
    const std::optional<row_shift> shift =
        streams ? std::optional(row_shift(c.align_to_store(lanes, true), extent.rows == 1)) : std::nullopt;
    const std::vector<indirection> far = lanes == 1 ? c.mark_far_indirections() : std::vector<indirection>();
    c.launch(name, {lanes, steps, streams}, cut.items, 1, [&] {
        loop.run([&](const position& /*unit*/, const position& row, const position& begin,
                     const position& end) {
            if (!far.empty())
                return evaluate_fetching_ahead(c, body, far, begin, end);
            if (lanes == 1)
                return for_(begin, end, [&](const position& col) { c.evaluate(body, row, col); });
            const bool has_head = shift || found.first_differs;
            const position from = found.first_differs ? metakern::max(begin, 1U) : begin;
            const position first =
                shift ? named("first", metakern::min(from + (0U - from - shift->of(row, lanes)) % lanes, end))
                      : from;
            const position last = named("last", end - (end - first) % (lanes * steps));
            for_(first, last, lanes * steps,
                 [&](const position& col) { evaluate_steps(c, body, row, col, lanes, steps, lanes); });
            if (!has_head)
                return for_(last, end, [&](const position& col) { c.evaluate(body, row, col); });
            // One loop serves both edges, so that the scalar code is compiled once.
            for_(begin, end - (last - first), [&](const position& k) {
                c.evaluate(body, row, named("edge", select(k < first, k, k + (last - first))));
            });
        });
        if (streams)
            device_fence();
    });
}

} // namespace metakern::skeleton
