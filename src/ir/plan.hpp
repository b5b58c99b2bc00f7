#pragma once

// Decides where each value of a tape is computed. A value used once is inlined at its use. One used more
// often, or read before a store that could change it, is held in a constant where it was recorded. A load or
// division that is needed only under a guard (`&&`, `||`, `select`) stays inside that guard.

#include "ir/tape.hpp"

namespace metakern::detail {

/// A value that gets a name.
struct held_value {
    node_id id;
    /// For a guard whose arms hold values of their own, and so print as if and else: the first of its two
    /// regions.
    std::uint32_t arms = 0;
};

struct plan {
    plan(const tape& code, unsigned features);

    /// By node: a statement that is printed, or a value that one needs.
    std::vector<bool> live;
    /// By node: whether its value is needed.
    std::vector<bool> used;
    /// By node: a value that keeps its name even in a streamed hole.
    std::vector<bool> fixed;
    /// By node: its rank in a walk from the statements, which no host compiler's order of evaluation affects.
    std::vector<std::uint32_t> rank;
    /// By statement: the values to compute just before it.
    std::vector<std::vector<held_value>> before;
    /// By region: the values to compute at the start of that arm of a guard.
    std::vector<std::vector<held_value>> within;
};

} // namespace metakern::detail
