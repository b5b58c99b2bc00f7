#pragma once

// Integers that are linear in a position.

#include "ir/spelling.hpp"
#include "ir/tape.hpp"

#include <metakern/detail/checks.hpp>

#include <optional>

namespace metakern::detail {

/// `base + row * per_row + col * per_col`, modulo 2^64.
struct affine {
    std::int64_t base = 0, per_row = 0, per_col = 0;
    friend bool operator==(const affine&, const affine&) = default;

    [[nodiscard]] bool is_constant() const { return per_row == 0 && per_col == 0; }

    /// This plus `times` the other.
    [[nodiscard]] affine plus(const affine& other, std::int64_t times = 1) const {
        const auto term = [&](std::int64_t x, std::int64_t y) {
            return std::int64_t(std::uint64_t(x) + std::uint64_t(y) * std::uint64_t(times));
        };
        return {term(base, other.base), term(per_row, other.per_row), term(per_col, other.per_col)};
    }

    /// The same function, with (row, col) as its origin.
    [[nodiscard]] affine from(std::size_t row, std::size_t col) const {
        return plus({per_row}, std::int64_t(row)).plus({per_col}, std::int64_t(col));
    }

    /// The least and greatest value over a non-empty extent.
    [[nodiscard]] std::pair<std::int64_t, std::int64_t> bounds(shape extent) const {
        std::int64_t low = base;
        std::int64_t high = base;
        for (const auto& [step, count] : {std::pair(per_row, extent.rows), std::pair(per_col, extent.cols)}) {
            std::int64_t reach = 0;
            std::int64_t& end = step < 0 ? low : high;
            if (__builtin_mul_overflow(step, count - 1, &reach) || __builtin_add_overflow(end, reach, &end))
                return {INT64_MIN, INT64_MAX};
        }
        return {low, high};
    }
};

/// The value of an integer node, modulo its width. `exact(operand)` gives a pointer to an operand's value, or
/// null.
template <class Exact>
std::optional<affine> as_affine(const tape& code, const bindings& bound, node_id id, const Exact& exact) {
    const node& n = code[id];
    if (n.op == opcode::literal)
        return affine{std::int64_t(n.data)};
    if (n.op == opcode::argument)
        return affine{std::int64_t(scalar_bits(n.type, &bound.bytes[bound.slots[n.data].offset]))};
    const bool converts = n.op == opcode::cast || n.op == opcode::named;
    const affine* a = converts || n.op == opcode::binary ? exact(code.operand(id, 0)) : nullptr;
    if (a == nullptr)
        return std::nullopt;
    if (converts)
        return *a;
    const affine* b = exact(code.operand(id, 1));
    const auto op = operation(n.data);
    if (b != nullptr && (op == operation::add || op == operation::subtract))
        return a->plus(*b, op == operation::add ? 1 : -1);
    if (b != nullptr && op == operation::multiply && (a->is_constant() || b->is_constant()))
        return b->is_constant() ? affine().plus(*a, b->base) : affine().plus(*b, a->base);
    return std::nullopt;
}

} // namespace metakern::detail
