#pragma once

// Cuts a grid into work-groups.

#include "launch/launcher.hpp"

namespace metakern::detail {

/// One call of clEnqueueNDRangeKernel.
struct nd_range {
    grid::extents origin, size, group;
};

/// A grid as one range or, where its size has no good divisor, as a bulk and a remainder.
struct geometry {
    std::array<nd_range, 2> ranges;
    unsigned dimensions = 1;
    unsigned count = 1;
};

inline std::size_t items_in(const grid::extents& group) {
    return group[0] * group[1] * group[2];
}

geometry cut_grid(const grid& over, grouping policy, const launchable& kernel, const device_state& on);

/// The grid with the largest groups, up to the usual size, that divide it.
grid with_dividing_group(const grid& over, const device_state& on, std::size_t max_group);

} // namespace metakern::detail
