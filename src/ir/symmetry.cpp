#include "ir/symmetry.hpp"

#include <algorithm>
#include <optional>

namespace metakern::detail {
namespace {

/// The inputs from which two values come, if the same fields and conversions lead to both.
std::optional<std::pair<node_id, node_id>> origins(const tape& code, node_id a, node_id b) {
    while (code[a].op == code[b].op && code[a].type == code[b].type) {
        if (code[a].op == opcode::input)
            return std::pair(a, b);
        if ((code[a].op != opcode::cast && code[a].op != opcode::member) || code[a].data != code[b].data)
            break;
        a = code.operand(a, 0);
        b = code.operand(b, 0);
    }
    return std::nullopt;
}

/// Whether two operands of a node, from `first` on, change places when the inputs do.
bool has_twins(const tape& code, node_id id, unsigned first) {
    const auto from = origins(code, code.operand(id, first), code.operand(id, first + 1));
    return from && from->first != from->second;
}

/// The integer of which a value is a conversion that loses nothing.
node_id before_widening(const tape& code, node_id id) {
    const auto widens = [&](type from, type to) {
        return from.is_integer() && to.is_integer() && from.size() <= to.size();
    };
    while (code[id].op == opcode::cast && widens(code[code.operand(id, 0)].type, code[id].type))
        id = code.operand(id, 0);
    return id;
}

/// Whether a select chooses by the order of its own arms, so that they are equal where the order is no guide.
bool picks_extreme(const tape& code, node_id id) {
    const node_id test = code.operand(id, 0);
    const auto op = operation(code[test].data);
    if (code[test].op != opcode::binary || !is_comparison(op) || op == operation::equal ||
        op == operation::not_equal)
        return false;
    const node_id key = code.operand(test, 0);
    return code[key].type.is_integer() && has_twins(code, test, 0) && has_twins(code, id, 1) &&
           origins(code, before_widening(code, key), before_widening(code, code.operand(id, 1)));
}

bool is_symmetric_value(const tape& code, node_id id) {
    using enum operation;
    const node& n = code[id];
    switch (n.op) {
        case opcode::cast:
        case opcode::compose:
            return std::ranges::all_of(code.operands(id),
                                       [&](node_id x) { return is_symmetric_value(code, x); });
        case opcode::binary: {
            constexpr std::array commuting{add, multiply, bit_and, bit_or, bit_xor, logical_and, logical_or};
            return std::ranges::count(commuting, operation(n.data)) != 0 && has_twins(code, id, 0);
        }
        case opcode::builtin:
            return (code.text(id) == "min" || code.text(id) == "max") && n.type.is_integer() &&
                   has_twins(code, id, 0);
        case opcode::select: return picks_extreme(code, id);
        default: return false;
    }
}

} // namespace

bool is_symmetric(const tape& code, node_id section) {
    for (node_id id = section + 1; code[id].op != opcode::end; ++id) {
        if (is_statement(code[id].op))
            return code[id].op == opcode::result && is_symmetric_value(code, code.operand(id, 0));
    }
    return false;
}

} // namespace metakern::detail
