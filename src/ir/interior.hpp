#pragma once

// Finds the part of a grid over which a kernel is elementwise. There every test of the global id has one
// outcome, no index wraps or leaves its array, and each work-item writes the element after its neighbour's.
// Work-items have no order, so the map skeleton may run that part.

#include "ir/affine.hpp"

namespace metakern::detail {

/// A rectangle of a grid, counted from the grid's origin.
struct window {
    std::size_t row = 0, col = 0;
    shape extent{};
};

class interior {
public:
    /// What holds of one node all over the window.
    struct facts {
        std::optional<affine> value;    ///< of an integer, modulo 2^64
        std::optional<bool> truth;      ///< of a branch: whether its block runs
        std::optional<node_id> same_as; ///< the operand that it comes down to
        bool varies = false;            ///< from one work-item to the next
        bool needed = false;
    };

    /// Studies the section that ends `code`, for a grid whose first work-item has the ids in `whole`.
    interior(const tape& code, const bindings& bound, node_id section, const window& whole);

    /// Empty if the kernel is not elementwise around the middle of the grid.
    [[nodiscard]] const window& found() const { return window_; }
    const facts& operator[](node_id id) const { return facts_[id]; }
    /// The ids of the window's first work-item, by dimension.
    [[nodiscard]] std::array<std::size_t, 2> first_ids() const {
        return {whole_.col + window_.col, whole_.row + window_.row};
    }
    /// The index of a load, if that is linear, with the window's corner as its origin.
    [[nodiscard]] std::optional<affine> index_of(node_id load) const;

private:
    bool study(node_id first);
    bool study_value(node_id id);
    void follow_integer(node_id id);
    void decide(node_id id);
    std::optional<bool> compare(operation op, node_id left, node_id right);
    bool confine(const affine& x, std::int64_t low, std::int64_t high);
    bool keep_from_wrapping(const affine& x, type t);
    bool mark_needed(node_id first);
    bool check_accesses();

    const tape& code_;
    const bindings& bound_;
    window whole_, window_;
    std::vector<facts> facts_;
};

} // namespace metakern::detail
