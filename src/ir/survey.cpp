#include "ir/survey.hpp"

#include <metakern/control.hpp>

#include <algorithm>

namespace metakern::detail {
namespace {

constexpr unsigned maths_cost = 16;

bool holds_only_scalars(type t) {
    return !t.is_vector() &&
           std::ranges::all_of(t.fields(), [](const field& f) { return holds_only_scalars(f.type); });
}

bool is_index_type(type t) {
    return t == kind::uint64 || t == kind::int64;
}

bool is_cheap_builtin(std::string_view name) {
    return name == "fabs" || name == "abs" || name == "min" || name == "max" || name == "fma";
}

} // namespace

void survey::evaluate(const tape& code, const bindings& bound, node_id id, facts& out) const {
    const node& n = code[id];
    if (!n.type.is_integer() || n.type.is_vector())
        return;
    std::optional<affine> value;
    if (n.op == opcode::input && n.flags != 0)
        value = {0, n.flags == flag::is_row ? 1 : 0, n.flags == flag::is_col ? 1 : 0};
    else if (is_leaf(n.op) || is_index_type(n.type))
        value = as_affine(code, bound, id,
                          [&](node_id x) { return facts_[x].is_affine ? &facts_[x].value : nullptr; });
    out.is_affine = value.has_value();
    out.value = value.value_or(affine());
}

/// An index that min or max keeps inside its range, as for a neighbour at an edge, and is then shifted or
/// mirrored.
void survey::follow_clamp(const tape& code, shape extent, node_id id, facts& out) const {
    const node& n = code[id];
    const bool limits = n.op == opcode::builtin && (code.text(id) == "min" || code.text(id) == "max");
    const bool shifts = n.op == opcode::binary &&
                        (operation(n.data) == operation::add || operation(n.data) == operation::subtract);
    if ((!limits && !shifts) || !is_index_type(n.type))
        return;
    const auto is_fixed = [&](unsigned k) {
        return facts_[code.operand(id, k)].is_affine && facts_[code.operand(id, k)].value.is_constant();
    };
    const unsigned moving = is_fixed(0) ? 1 : 0;
    const facts& x = facts_[code.operand(id, moving)];
    if (!is_fixed(1 - moving) || !(x.clamped || (limits && x.is_affine && !x.value.is_constant())))
        return;
    const std::int64_t fixed = facts_[code.operand(id, 1 - moving)].value.base;
    const auto [low, high] = x.clamped ? *x.clamped : x.value.bounds(extent);
    if (std::min(low, fixed) < 0 || std::max(high, fixed) > INT64_MAX / 2)
        return; // it may wrap
    const bool subtracts = shifts && operation(n.data) == operation::subtract;
    const std::int64_t sign = subtracts && moving == 1 ? -1 : 1;
    const std::int64_t offset = limits ? 0 : subtracts && moving == 0 ? -fixed : fixed;
    const auto at = [&](std::int64_t end) {
        return !limits                  ? sign * end + offset
               : code.text(id) == "min" ? std::min(end, fixed)
                                        : std::max(end, fixed);
    };
    out.value = affine{offset}.plus(x.value, sign);
    out.clamped = std::minmax({at(low), at(high)});
}

/// Flags `max(col, 1)`, `col == 0` and `col != 0`, with which a position finds the one before it.
void survey::settle(tape& code, node_id id) {
    node& n = code.nodes[id];
    const bool limits = n.op == opcode::builtin && code.text(id) == "max";
    if (!limits && (n.op != opcode::binary ||
                    (operation(n.data) != operation::equal && operation(n.data) != operation::not_equal)))
        return;
    const facts& moving = facts_[code.operand(id, 0)];
    const node& fixed = code[code.operand(id, 1)];
    if (moving.is_affine && moving.value == affine{0, 0, 1} && fixed.op == opcode::literal &&
        fixed.data == (limits ? 1 : 0)) {
        n.flags |= flag::settled;
        first_differs = true;
    }
}

void survey::note_access(tape& code, const bindings& bound, shape extent, node_id id) {
    const node& array = code[code.operand(id, 0)];
    const facts& index = facts_[code.operand(id, 1)];
    if (index.varies && array.type.is_struct()) {
        const std::size_t units = array.type.size() / array.type.alignment();
        struct_units = std::max(struct_units, units);
        widenable = widenable && array.op == opcode::buffer && index.is_affine &&
                    std::abs(index.value.per_col) == 1 && holds_only_scalars(array.type);
        cost += unsigned(units);
    }
    if (array.op != opcode::buffer)
        return;
    accesses.push_back({id, std::uint32_t(array.data), false, index.is_affine, index.varies, index.value,
                        index.clamped.has_value()});
    facts_[id].access = std::uint32_t(accesses.size());
    if (index.is_affine || index.clamped) {
        const auto [low, high] = index.clamped ? *index.clamped : index.value.bounds(extent);
        if (low >= 0 && std::uint64_t(high) < bound.slots[array.data].count)
            code.nodes[id].flags |= flag::in_range;
    }
}

void survey::note_statement(const tape& code, node_id id, bool masked) {
    const node& n = code[id];
    facts& out = facts_[id];
    switch (n.op) {
        case opcode::store:
        case opcode::atomic: {
            const node_id root = code.target_root(code.operand(id, 0));
            if (facts_[root].access != 0)
                accesses[facts_[root].access - 1].writes = true;
            if (code[root].op == opcode::load) {
                const bool at_top = n.block == 0 || code[n.block - 1].op == opcode::section;
                const bool plain =
                    n.op == opcode::store && at_top && root == code.operand(id, 0) && n.data == 0;
                plain_stores =
                    plain_stores && plain && (code[code.operand(root, 0)].flags & flag::is_output) != 0;
                // Lanes store at once, so they must not be able to meet at one element.
                widenable = widenable && plain_stores;
            }
            break;
        }
        case opcode::variable: out.varies = true; break;
        case opcode::branch: out.masked = masked || out.varies; break;
        case opcode::otherwise: out.masked = facts_[code[id - 1].data].masked; break;
        case opcode::counted_loop:
            widenable = widenable && !out.varies;
            out.masked = masked;
            has_loops = true;
            cost += maths_cost;
            break;
        case opcode::loop:
            out.masked = has_divergent_loops = true;
            cost += maths_cost;
            break;
        case opcode::jump:
            widenable = widenable && jump(n.data) == jump::break_loop;
            breaks_ = has_divergent_loops = true;
            break;
        case opcode::section:
        case opcode::end:
        case opcode::loop_test:
        case opcode::result: break;
        default: widenable = false; plain_stores = plain_stores && n.op == opcode::private_array;
    }
}

void survey::run(tape& code, const bindings& bound, shape extent) {
    accesses.clear();
    widenable = plain_stores = true;
    uses_position = first_differs = has_loops = has_divergent_loops = has_maths = traps_in_loop_ = breaks_ =
        false;
    cost = 0;
    struct_units = 0;
    facts_.assign(code.size(), {});
    for (node_id id = 0; id < code.size(); ++id) {
        const node& n = code[id];
        facts& out = facts_[id];
        evaluate(code, bound, id, out);
        if (!out.is_affine && (n.op == opcode::binary || n.op == opcode::builtin)) {
            follow_clamp(code, extent, id, out);
            settle(code, id);
        }
        widenable = widenable && !n.type.is_vector();
        if (is_leaf(n.op)) {
            out.varies = n.op == opcode::input;
            continue;
        }
        const auto inputs = code.operands(id);
        const std::size_t guarded = code.first_guarded_operand(id);
        for (std::size_t k = 0; k < inputs.size(); ++k) {
            const facts& x = facts_[inputs[k]];
            out.varies = out.varies || x.varies;
            out.lazy = out.lazy || (x.lazy && !is_statement(n.op));
            uses_position =
                uses_position || (x.is_affine && !x.value.is_constant() && !out.is_affine &&
                                  !(n.op == opcode::load && code[inputs[0]].op == opcode::buffer));
            widenable = widenable && !(k >= guarded && x.lazy && facts_[inputs[0]].varies);
        }
        for (std::size_t k = 0; code.has_callee(id) && k < inputs.size(); ++k) {
            if (const node& array = code[inputs[k]]; array.op == opcode::buffer)
                accesses.push_back(
                    {id, std::uint32_t(array.data), code.writes_operand(id, k), false, out.varies, {}});
        }
        const bool masked = n.block != 0 && facts_[n.block - 1].masked;
        if (is_statement(n.op)) {
            note_statement(code, id, masked);
            continue;
        }
        if (n.op == opcode::load)
            note_access(code, bound, extent, id);
        if (n.op == opcode::call && !code.callee(id).widenable) {
            const auto is_struct = [&](node_id x) { return code[x].type.is_struct(); };
            widenable = widenable && !is_struct(id) && std::none_of(inputs.begin(), inputs.end(), is_struct);
        }
        if (code.can_trap(id)) {
            out.lazy = true;
            widenable = widenable && !masked;
            traps_in_loop_ = traps_in_loop_ || (n.block != 0 && code[n.block - 1].op != opcode::section);
        }
        const bool heavy =
            n.op == opcode::call || (n.op == opcode::builtin && !is_cheap_builtin(code.text(id)));
        has_maths = has_maths || heavy;
        cost += heavy ? maths_cost : out.is_affine ? 0 : 1;
    }
    widenable = widenable && !(breaks_ && traps_in_loop_);
    // Dealing out a struct takes the square of its units in shuffles.
    widenable = widenable && struct_units <= (has_maths || has_loops || has_divergent_loops ? 8 : 4);
}

} // namespace metakern::detail
