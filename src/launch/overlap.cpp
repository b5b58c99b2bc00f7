// Keeps the promise that a result is as if every input were read before any output was written.

#include "launch/call_state.hpp"
#include "runtime/transfer.hpp"

#include <algorithm>

namespace metakern::detail {
namespace {

/// An access in elements from the start of its buffer.
affine absolute(const access& a, const binding& slot, shape extent) {
    return {a.index.base + std::int64_t(slot.offset), extent.rows == 1 ? 0 : a.index.per_row,
            extent.cols == 1 ? 0 : a.index.per_col};
}

/// Whether two accesses that step alike stay out of each other's way, as two columns or two windows side by
/// side do.
bool interleave(const affine& a, const affine& b, shape extent) {
    if (a.per_row != b.per_row || a.per_col != b.per_col)
        return false;
    const bool rows_are_outer = std::abs(a.per_row) > std::abs(a.per_col);
    const std::int64_t period = std::abs(rows_are_outer ? a.per_row : a.per_col);
    const std::int64_t reach = rows_are_outer ? std::abs(a.per_col) * std::int64_t(extent.cols - 1)
                                              : std::abs(a.per_row) * std::int64_t(extent.rows - 1);
    const std::int64_t gap = period == 0 ? 0 : std::abs(a.base - b.base) % period;
    return gap > reach && period - gap > reach;
}

/// Whether some position may read what another writes.
bool conflict(const access& write, const binding& to, const access& read, const binding& from, shape extent,
              overlap handling, bool in_order) {
    const std::size_t size = to.element.size();
    const std::size_t other_size = from.element.size();
    if (to.offset * size >= (from.offset + from.count) * other_size ||
        from.offset * other_size >= (to.offset + to.count) * size)
        return false;
    if (!write.is_affine || size != other_size || (handling >= overlap::compacts && !in_order))
        return true;
    const affine a = absolute(write, to, extent);
    const affine b = absolute(read, from, extent);
    // Until something is dropped, what a position overwrites is the same, so its successor may still read it.
    if (!read.is_affine)
        return !(handling == overlap::compacts_itself && read.is_clamped &&
                 a == affine{b.base + b.per_col, b.per_row, b.per_col});
    const auto [a_low, a_high] = a.bounds(extent);
    const auto [b_low, b_high] = b.bounds(extent);
    return a != b && a_low <= b_high && b_low <= a_high && !interleave(a, b, extent);
}

} // namespace

void call_state::resolve_overlap(shape extent, overlap handling) {
    std::vector<binding>& slots = trace.bound.slots;
    const auto is_written = [&](std::uint32_t slot) {
        return std::any_of(found.accesses.begin(), found.accesses.end(),
                           [&](const access& a) { return a.writes && a.slot == slot; });
    };
    for (const access& write : found.accesses) {
        if (!write.writes)
            continue;
        for (const access& read : found.accesses) {
            binding& from = slots[read.slot];
            if (from.buffer != slots[write.slot].buffer || read.slot == write.slot || is_written(read.slot) ||
                !conflict(write, slots[write.slot], read, from, extent, handling, plan.chains_groups))
                continue;
            const std::size_t size = from.element.size();
            const region copy = allocate(*on, from.count, size);
            copy_bytes(on->state(), *from.buffer, from.offset * size, *copy.buffer, from.count * size);
            from.buffer = copy.buffer;
            from.offset = 0;
        }
    }
}

} // namespace metakern::detail
