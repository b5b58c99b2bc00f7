// The map skeleton: one fragment at every position of a vector or matrix.

#include "skeletons/chunks.hpp"

#include <optional>

namespace metakern {
namespace skeleton {
namespace {

/// Parts of a row start at multiples of this, so that cores share no cache line.
constexpr std::size_t cpu_granule = 128;

/// How far a row's packets are shifted, so that its stores are aligned.
class row_shift {
public:
    row_shift(phase shift, bool flat)
        : first_(argument(shift.first, "phase")),
          per_row_(flat ? position(literal(0U)) : argument(shift.per_row, "row_phase")), flat_(flat) {}
    [[nodiscard]] position of(const position& row, unsigned lanes) const {
        return lanes == 1 ? position(0U) : flat_ ? first_ : (first_ + row * per_row_) % lanes;
    }

private:
    position first_, per_row_;
    bool flat_;
};

/// Evaluates `steps` packets, `stride` columns apart. None may hold the first column, if that differs.
void evaluate_steps(call& c, const fragment& body, const position& row, const position& first,
                    const index32& stride, unsigned steps, unsigned lanes) {
    const auto all_steps = [&] {
        for (unsigned step = 0; step < steps; ++step)
            c.evaluate(body, row, first + step * stride, lanes);
    };
    c.past_first_column([&] { steps == 1 ? all_steps() : c.with_stores_last(all_steps); });
}

/// How many packets a turn of a CPU's loop takes. Light work on narrow elements takes a whole line of the
/// cache, or it would wait for the loop itself.
unsigned cpu_steps(const traits& found, unsigned lanes) {
    constexpr std::size_t line_bytes = 64;
    if (lanes != max_lanes || found.has_maths || found.has_loops || found.has_divergent_loops ||
        found.cost > 32)
        return 1;
    return unsigned(divide_up(line_bytes, lanes * found.widest));
}

/// Evaluates the columns [begin, end) one by one. Where their indices leap about, it fetches what they point
/// to far earlier than the core would by itself.
void evaluate_fetching_ahead(call& c, const fragment& body, std::span<const indirection> far,
                             const position& begin, const position& end) {
    constexpr unsigned ahead = 96;
    constexpr unsigned block = 1024;
    const auto index_at = [](const indirection& way, const position& col) {
        return position(way.indices[way.first + col]);
    };
    for_(begin, end, block, [&](const position& first) {
        const position last = named("last", metakern::min(first + block, end));
        const position reach =
            index_at(far[0], metakern::min(first + 8U, last - 1U)) - index_at(far[0], first);
        if_(metakern::min(reach, 0U - reach) > block && last + ahead <= end, [&] {
            for_(first, last, [&](const position& col) {
                for (const indirection& way : far)
                    prefetch(way.array, index_at(way, col + ahead));
                c.evaluate(body, 0U, col);
            });
        }).else_([&] { for_(first, last, [&](const position& col) { c.evaluate(body, 0U, col); }); });
    });
}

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
    const std::vector<indirection> far = lanes == 1 ? c.far_indirections() : std::vector<indirection>();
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

/// How many packets a GPU work-item has in flight.
unsigned gpu_steps(const traits& found, unsigned lanes) {
    if (found.has_maths || found.has_divergent_loops)
        return 1;
    // Scalars need more bytes in flight to hide their latency, and so do narrow elements that are swapped.
    const std::size_t usual = lanes == 1 ? 64 : 32;
    const std::size_t bytes = !found.updates_in_place ? usual : lanes > 4 ? 256 : lanes == 1 ? 128 : usual;
    return unsigned(std::clamp<std::size_t>(bytes / (lanes * std::max<std::size_t>(found.bytes, 1)), 1, 8));
}

/// The first groups take tiles of packets. Further ones take what lies before and after, one element to a
/// work-item, since a loop over them would wait for each element's loads in turn.
void map_vector_on_gpu(call& c, std::string_view name, const fragment& body, const traits& found) {
    const std::size_t n = found.extent.cols;
    const auto group = std::uint32_t(c.plan().group_size);
    const unsigned lanes = lanes_for(found, c.plan());
    const unsigned steps = gpu_steps(found, lanes);
    const std::size_t tile_size = std::size_t{group} * lanes * steps;
    const std::size_t aligned = lanes == 1 ? 0 : (0 - c.align_to_store(lanes, false).first) % lanes;
    const std::size_t before =
        std::min(n, aligned == 0 && found.first_differs ? warp::size * lanes : aligned);
    const std::size_t granule = steps == 1 ? lanes : tile_size;
    const std::size_t tiled = tile_size == group ? 0 : (n - before) / granule * granule;

    const position size = argument(n, "size");
    const position head = argument(before, "head");
    const position middle = argument(tiled, "middle");
    const position tiles = argument(divide_up(tiled, tile_size), "tiles");
    c.launch(name, {lanes, steps}, divide_up(tiled, tile_size) + divide_up(n - tiled, group), group, [&] {
        const auto evaluate_single = [&](const position& i) {
            if_(i < size, [&] { c.evaluate(body, 0U, i); });
        };
        if (tile_size == group)
            return evaluate_single(global_id());
        const position offset = named("offset", group_id() * tile_size + local_id() * lanes);
        if_(offset < middle, [&] {
            evaluate_steps(c, body, 0U, named("first", head + offset), group * lanes, steps, lanes);
        }).else_([&] {
            if_(group_id() >= tiles, [&] {
                const position k = (group_id() - tiles) * group + local_id();
                evaluate_single(named("edge", select(k < head, k, k + middle)));
            });
        });
    });
}

/// A team of work-items covers a tile of one row. Narrow rows have small teams, several to a group.
void map_rows_on_gpu(call& c, std::string_view name, const fragment& body, const traits& found) {
    const shape extent = found.extent;
    const std::size_t group = c.plan().group_size;
    unsigned lanes = lanes_for(found, c.plan());
    if (extent.cols < 8 * lanes && (extent.cols % lanes != 0 || !c.align_to_rows(lanes)))
        lanes = 1; // most packets would be edges
    const phase start = lanes == 1 ? phase{} : c.align_to_store(lanes, false);
    const unsigned steps = gpu_steps(found, lanes);
    const std::size_t packets =
        divide_up(extent.cols + (start.per_row != 0 ? lanes - 1 : start.first), lanes);
    const std::size_t team_size = std::min(group, std::bit_ceil(divide_up(packets, steps)));
    const std::size_t tiles = divide_up(packets, team_size * steps);

    const position cols = argument(extent.cols, "cols");
    const row_shift shift(start, false);
    const position rows = argument(extent.rows, "rows");
    const index32 team_bits = argument(std::uint32_t(std::countr_zero(team_size)), "team_bits");
    const index32 row_tiles = argument(std::uint32_t(tiles), "row_tiles");
    c.launch(name, {lanes, steps}, tiles * divide_up(extent.rows, group / team_size), group, [&] {
        const index32 team = named("team", 1U << team_bits);
        const position row = named("row", position(index32(group_id()) / row_tiles) * (group >> team_bits) +
                                              (local_id() >> team_bits));
        const position tile = index32(group_id()) % row_tiles;
        const position rank = local_id() & (team - 1U);
        // Before the row's start this wraps around, and so fails every test against `cols`.
        const position first = named("first", (tile * (team * steps) + rank) * lanes - shift.of(row, lanes));
        const index32 stride = team * lanes;
        if (lanes * steps == 1)
            return void(if_(row < rows && first < cols, [&] { c.evaluate(body, row, first); }));
        const val<bool> starts_inside = found.first_differs ? first - 1U < cols : first < cols;
        if_(row < rows && starts_inside && first + ((steps - 1) * stride + lanes) <= cols, [&] {
            evaluate_steps(c, body, row, first, stride, steps, lanes);
        }).else_([&] {
            for_(0U, steps * lanes, [&](const index32& k) {
                const position col = named("col", first + (steps == 1 ? k : k / lanes * stride + k % lanes));
                if_(row < rows && col < cols, [&] { c.evaluate(body, row, col); });
            });
        });
    });
}

} // namespace
} // namespace skeleton

void detail::map_positions(std::string_view name, shape extent, overlap handling,
                           function_ref<void(const position&, const position&)> body) {
    check_definite(extent);
    if (extent.size() == 0)
        return;
    skeleton::call c;
    const skeleton::fragment recorded =
        c.record([&](const position& row, const position& col) { return body(row, col), handle{}; });
    const skeleton::traits& found = c.prepare(extent, handling, true);
    c.join_rows();
    c.coalesce_struct_stores();
    // On an H100, a long misaligned reversal measures a sixth faster as one row than as a vector.
    const bool long_update = found.updates_in_place && found.extent.cols >= 16 * c.plan().resident;
    if (!c.plan().gpu)
        skeleton::map_on_cpu(c, name, recorded, found);
    else if (found.extent.rows == 1 && !long_update)
        skeleton::map_vector_on_gpu(c, name, recorded, found);
    else
        skeleton::map_rows_on_gpu(c, name, recorded, found);
    c.finish();
}

} // namespace metakern
