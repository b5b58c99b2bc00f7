#pragma once

// One pass over a call's fragments, with the values of its arguments: where they read and write, and whether
// they can be widened. It runs on every call, so it allocates nothing once warm.

#include "ir/affine.hpp"

namespace metakern::detail {

/// A load from, or store to, a bound array.
struct access {
    node_id load; ///< or the call that is given the array
    std::uint32_t slot;
    bool writes = false;
    bool is_affine = false;
    bool varies = true; ///< from position to position
    affine index;
    bool is_clamped = false; ///< not affine, but it follows `index` between two limits

    [[nodiscard]] bool is_consecutive() const {
        return is_affine && (index.per_col == 1 || index.per_col == -1);
    }
};

class survey {
public:
    /// Also flags the loads that are in range at every position, which need no guard.
    void run(tape& code, const bindings& bound, shape extent);

    std::vector<access> accesses;
    bool widenable = true;
    bool uses_position = false; ///< other than in an affine index
    bool first_differs = false; ///< a node has flag::settled
    bool has_loops = false;     ///< counted ones
    bool has_divergent_loops = false;
    bool has_maths = false;
    /// Of the longest struct at an index that varies, in units of its largest field; 0 if there is none.
    std::size_t struct_units = 0;
    bool plain_stores = true; ///< every store is an algorithm's output, outside control flow
    unsigned cost = 0;        ///< roughly, instructions at each position

private:
    struct facts {
        affine value;
        bool is_affine = false;
        /// The least and greatest value, of one that follows `value` between them and so is not affine.
        std::optional<std::pair<std::int64_t, std::int64_t>> clamped;
        bool varies = false; ///< between lanes
        bool lazy = false;   ///< it depends on something that can trap
        bool masked = false; ///< of a block: some lanes may be idle in it
        std::uint32_t access = 0;
    };

    void evaluate(const tape& code, const bindings& bound, node_id id, facts& out) const;
    void follow_clamp(const tape& code, shape extent, node_id id, facts& out) const;
    void settle(tape& code, node_id id);
    void note_access(tape& code, const bindings& bound, shape extent, node_id id);
    void note_statement(const tape& code, node_id id, bool masked);

    std::vector<facts> facts_;
    bool traps_in_loop_ = false;
    bool breaks_ = false;
};

} // namespace metakern::detail
