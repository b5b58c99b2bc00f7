#include "ir/tape.hpp"

#include <algorithm>

namespace metakern::detail {

void tape::truncate(node_id first) {
    if (first >= size())
        return;
    operand_ids.resize(nodes[first].first_operand);
    chars.resize(nodes[first].first_char);
    nodes.resize(first);
    places.resize(first);
}

bool tape::writes_operand(node_id call, std::size_t index) const {
    const function_definition& f = callee(call);
    if (index < f.parameters.size())
        return !f.parameters[index].read_only;
    const node_id captured = f.captured.slots[index - f.parameters.size()].node;
    return std::find(f.written.begin(), f.written.end(), captured) != f.written.end();
}

std::vector<node_id> tape::written_arrays(node_id first) const {
    std::vector<node_id> arrays;
    for (node_id id = first; id < size(); ++id) {
        const opcode op = nodes[id].op;
        if (op == opcode::store || op == opcode::atomic ||
            (op == opcode::raw_hole && is_target(operand(id, 0))))
            arrays.push_back(operand(target_root(operand(id, 0)), 0));
        else if (op == opcode::raw_hole)
            arrays.push_back(operand(id, 0));
        for (unsigned k = 0; op != opcode::atomic && has_callee(id) && k < operands(id).size(); ++k) {
            if (writes_operand(id, k))
                arrays.push_back(operand(id, k));
        }
    }
    std::erase_if(arrays, [&](node_id x) {
        return nodes[x].op != opcode::buffer || (nodes[x].flags & flag::read_only) != 0;
    });
    return arrays;
}

node_id tape::target_root(node_id id) const {
    while (nodes[id].op == opcode::member || nodes[id].op == opcode::swizzle)
        id = operand(id, 0);
    return id;
}

bool tape::is_target(node_id id) const {
    const opcode root = nodes[target_root(id)].op;
    return root == opcode::load || root == opcode::read;
}

bool tape::can_trap(node_id id) const {
    const node& n = nodes[id];
    switch (n.op) {
        case opcode::load: return (n.flags & flag::in_range) == 0;
        case opcode::call: return callee(id).can_trap;
        case opcode::in_bounds: return true;
        case opcode::binary: {
            if (!n.type.is_integer() ||
                (operation(n.data) != operation::divide && operation(n.data) != operation::remainder))
                return false;
            node_id divisor = operand(id, 1);
            if (nodes[divisor].op == opcode::broadcast)
                divisor = operand(divisor, 0);
            // Literals are sign-extended. The most negative integer over -1 traps too.
            return nodes[divisor].op != opcode::literal || std::int64_t(nodes[divisor].data) <= 0;
        }
        default: return false;
    }
}

std::size_t tape::first_guarded_operand(node_id id) const {
    const node& n = nodes[id];
    const bool logical = n.op == opcode::binary && is_logical(operation(n.data));
    const bool guards = (logical || n.op == opcode::select) && !nodes[operand(id, 0)].type.is_vector();
    return guards ? 1 : operands(id).size();
}

address_space tape::space_of(node_id array) const {
    const node& n = nodes[array];
    switch (n.op) {
        case opcode::local_buffer:
        case opcode::group_scratch:
        case opcode::local_array: return address_space::local;
        case opcode::private_array: return address_space::private_;
        case opcode::array_input:
            if ((n.flags & flag::in_local) != 0)
                return address_space::local;
            return (n.flags & flag::in_private) != 0 ? address_space::private_ : address_space::global;
        default: return address_space::global;
    }
}

} // namespace metakern::detail
