// A map on a GPU: neighbouring work-items take neighbouring packets.

#include "skeletons/map.hpp"

namespace metakern::skeleton {
namespace {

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

void map_on_gpu(call& c, std::string_view name, const fragment& body, const traits& found) {
    // On an H100, a long misaligned reversal measures a sixth faster as one row than as a vector.
    const bool long_update = found.updates_in_place && found.extent.cols >= 16 * c.plan().resident;
    if (found.extent.rows == 1 && !long_update)
        map_vector_on_gpu(c, name, body, found);
    else
        map_rows_on_gpu(c, name, body, found);
}

} // namespace metakern::skeleton
