#include "launch/geometry.hpp"

#include <bit>

namespace metakern::detail {
namespace {

constexpr std::size_t usual_group = 256;
/// Of a group in several dimensions: wide enough to coalesce, and tall enough to share rows in the cache.
constexpr std::size_t usual_width = 64;

std::string extents_text(const grid::extents& e, unsigned dimensions) {
    std::string text = std::to_string(e[0]);
    for (unsigned d = 1; d < 3; ++d)
        text += d < dimensions || e[d] != 1 ? fmt::format(" x {}", e[d]) : "";
    return text;
}

void check_group(const grid& over, grouping policy, const launchable& kernel, const device_state& on) {
    std::size_t items = 1;
    for (unsigned d = 0; d < 3; ++d) {
        const std::size_t n = over.group_size()[d];
        if (n == 0 || n > on.max_group_extents[d] || (items *= n) > on.info.max_group_size ||
            (d >= over.dimensions() && n != 1))
            raise("{} cannot run in groups of {}: a group has the grid's dimensions and from 1 to {} "
                  "work-items on {}",
                  kernel.printed.name, extents_text(over.group_size(), over.dimensions()),
                  on.info.max_group_size, on.info.name);
        if (policy == grouping::exact && over.size()[d] % n != 0)
            raise("groups of {} do not divide the grid of {} for {}. Only a typed kernel with no barrier or "
                  "group call is padded: round the grid up, and guard the accesses",
                  extents_text(over.group_size(), over.dimensions()),
                  extents_text(over.size(), over.dimensions()), kernel.printed.name);
    }
}

grid::extents padded_group(const grid& over, const device_state& on, std::size_t room) {
    grid::extents group{1, 1, 1};
    // Some drivers compile anew for each group size, so one dimension has just one.
    if (over.dimensions() == 1)
        return {room, 1, 1};
    for (const bool first_round : {true, false}) {
        for (unsigned d = 0; d < over.dimensions(); ++d) {
            const std::size_t limit =
                std::min(first_round ? usual_width : usual_group, std::bit_floor(on.max_group_extents[d]));
            for (; room > 1 && group[d] < std::min(limit, over.size()[d]); room /= 2)
                group[d] *= 2;
        }
    }
    return group;
}

} // namespace

grid with_dividing_group(const grid& over, const device_state& on, std::size_t max_group) {
    std::size_t room = std::min(usual_group, max_group);
    grid::extents group{};
    for (unsigned d = 0; d < 3; ++d) {
        group[d] = std::min(room, on.max_group_extents[d]);
        while (over.size()[d] % group[d] != 0)
            --group[d];
        room /= group[d];
    }
    return over.group(group[0], group[1], group[2]);
}

geometry cut_grid(const grid& over, grouping policy, const launchable& kernel, const device_state& on) {
    geometry cut{{nd_range{over.origin(), over.size(), over.group_size()}}, over.dimensions()};
    nd_range& bulk = cut.ranges[0];
    const std::size_t room =
        std::bit_floor(std::min({usual_group, kernel.max_group, on.max_group_extents[0]}));
    if (over.has_group()) {
        check_group(over, policy, kernel, on);
    } else if (policy == grouping::padded) {
        bulk.group = padded_group(over, on, room);
    } else if (kernel.uses_groups || (over.dimensions() > 1 && over.size()[0] < room)) {
        bulk.group = with_dividing_group(over, on, kernel.max_group).group_size();
    } else {
        const std::size_t rest = over.size()[0] % room;
        nd_range remainder = bulk;
        bulk.size[0] -= rest;
        bulk.group = {room, 1, 1};
        remainder.origin[0] += bulk.size[0];
        remainder.size[0] = rest;
        remainder.group = {on.info.type == device_type::cpu ? 1 : rest, 1, 1};
        if (bulk.size[0] == 0)
            bulk = remainder;
        else if (rest != 0)
            cut.ranges[cut.count++] = remainder;
    }
    for (unsigned d = 0; policy == grouping::padded && d < 3; ++d)
        bulk.size[d] = skeleton::divide_up(bulk.size[d], bulk.group[d]) * bulk.group[d];
    return cut;
}

} // namespace metakern::detail
