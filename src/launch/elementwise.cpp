#include "launch/elementwise.hpp"

#include "ir/arithmetic.hpp"
#include "ir/interior.hpp"
#include "runtime/settings.hpp"

#include <algorithm>

namespace metakern::detail {
namespace {

constexpr std::size_t least_of_all = 2048;
constexpr std::size_t max_nodes = 8192;

/// Whether a CPU gains much from lanes. The names of built-ins and a stream's text lie among the same
/// characters.
bool seems_heavy(const tape& body) {
    constexpr std::array maths{"exp", "log", "pow", "sqrt", "cbrt", "hypot", "sin", "cos", "tan", "erf"};
    return std::ranges::any_of(body.nodes,
                               [](const node& n) { return is_loop(n.op) || n.op == opcode::call; }) ||
           std::ranges::any_of(maths,
                               [&](const char* name) { return body.chars.find(name) != std::string::npos; });
}

/// The map must save more than it costs to record the body again.
std::size_t least_items(const device_info& on, const tape& body) {
    if (settings::get().check_bounds || on.platform == "Oclgrind")
        return SIZE_MAX; // a check is of the kernel as written
    if (on.type == device_type::cpu)
        return seems_heavy(body) ? least_of_all * on.compute_units : std::size_t{1} << 20U;
    return (body.size() + body.chars.size() / 8) * on.compute_units * 2048;
}

/// Records a kernel's interior as an algorithm would have: each access is to a slice, an input or an output.
class map_body {
public:
    map_body(const recorder& kernel, const interior& inside, const position& row, const position& col)
        : r_(active()), code_(kernel.code), bound_(kernel.bound), inside_(inside),
          copies_(code_.size()), at_{r_.take(col.metakern_node), r_.take(row.metakern_node)} {}

    void record() {
        for (node_id id = 0; id < code_.size(); ++id) {
            if (inside_[id].needed) {
                r_.at(code_.places[id]);
                copies_[id] = copy(id);
            }
        }
    }

private:
    /// Accesses share their pitches and starts where those are equal.
    node_id number(std::size_t value, std::string_view name) {
        for (const binding& slot : r_.bound.slots) {
            if (slot.is == binding::form::value && slot.element == kind::uint64 &&
                r_.code.text(slot.node) == name &&
                scalar_bits(kind::uint64, &r_.bound.bytes[slot.offset]) == value)
                return slot.node;
        }
        return r_.bind_value(kind::uint64, &value, name);
    }

    node_id bind_slice(node_id array, std::size_t first, std::size_t count, std::uint8_t role) {
        const binding& whole = bound_.slots[code_[array].data];
        return r_.bind_array(
            {binding::form::memory, 0, whole.element, whole.buffer, nullptr, whole.offset + first, count},
            role, code_.text(array));
    }

    node_id element(node_id load, const affine& index, std::uint8_t role) {
        const shape extent = inside_.found().extent;
        const auto [low, high] = index.bounds(extent);
        const bool by_row = extent.rows > 1 && index.per_row != 0;
        node_id i = index.per_col < 0 || (by_row && index.per_row < 0)
                        ? number(std::size_t(index.base - low), "first")
                        : r_.literal_bits(kind::uint64, 0);
        if (by_row)
            i = binary(r_, operation::add, i,
                       binary(r_, operation::multiply, at_[1], number(std::size_t(index.per_row), "pitch")));
        if (index.per_col != 0)
            i = binary(r_, index.per_col > 0 ? operation::add : operation::subtract, i, at_[0]);
        return r_.add(
            {opcode::load, code_[load].type},
            {bind_slice(code_.operand(load, 0), std::size_t(low), std::size_t(high - low) + 1, role), i});
    }

    node_id store(node_id id, node_id target, const affine& index) {
        const auto op = operation(code_[id].data);
        const node_id value = copies_[code_.operand(id, 1)];
        const node_id whole = op == operation::none ? value : binary(r_, op, copies_[target], value);
        return r_.add({opcode::store}, {element(target, index, flag::is_output), whole});
    }

    node_id copy(node_id id) {
        constexpr std::uint8_t input = flag::is_input | flag::read_only;
        const node& n = code_[id];
        if (const std::optional<bool> truth = inside_[id].truth)
            return r_.literal_bits(kind::boolean, *truth ? 1 : 0);
        if (const std::optional<node_id> same = inside_[id].same_as)
            return copies_[*same];
        const node_id load = n.op == opcode::store ? code_.operand(id, 0) : id;
        if (const auto index = code_[load].op == opcode::load ? inside_.index_of(load) : std::nullopt)
            return load == id ? element(id, *index, input) : store(id, load, *index);
        switch (n.op) {
            case opcode::argument:
                return r_.bind_value(n.type, &bound_.bytes[bound_.slots[n.data].offset], code_.text(id));
            case opcode::buffer: return bind_slice(id, 0, bound_.slots[n.data].count, input);
            case opcode::size_of: return number(bound_.slots[code_[code_.operand(id, 0)].data].count, "size");
            case opcode::work_item: // the interior has only global ids 0 and 1
                return binary(r_, operation::add, at_[n.data],
                              number(inside_.first_ids()[n.data], n.data == 0 ? "first_x" : "first_y"));
            case opcode::end: return r_.close();
            default: break;
        }
        operands_.clear();
        for (const node_id x : code_.operands(id))
            operands_.push_back(copies_[x]);
        const std::uint64_t data = code_.has_callee(id) ? r_.add_function(code_.functions[n.data]) : n.data;
        return r_.add({n.op, n.type, data, 0, code_.text(id)}, operands_);
    }

    recorder& r_;
    const tape& code_;
    const bindings& bound_;
    const interior& inside_;
    std::vector<node_id> copies_, operands_;
    std::array<node_id, 2> at_; ///< by the grid's dimension
};

/// Whether the device takes the arguments of the map, which has a slice for each access.
bool fits(const recorder& kernel, const interior& inside, const device_info& on) {
    const scoped_call trial(begin_call());
    const position anywhere(trial->trace.wrap(trial->trace.add({opcode::input, kind::uint64})));
    map_body(kernel, inside, anywhere, anywhere).record();
    std::size_t bytes = 128; // for the skeleton's own
    for (const binding& slot : trial->trace.bound.slots)
        bytes += slot.is == binding::form::value && slot.element.size() <= 8
                     ? 8
                     : 16 + (slot.buffer ? 0 : slot.element.size());
    return bytes <= on.max_argument_bytes;
}

/// What lies above, below, left and right of the window, less what is empty.
std::vector<grid> parts_around(const window& inner, const grid& over) {
    const std::size_t cols = over.size()[0];
    const std::size_t below = inner.row + inner.extent.rows;
    const std::size_t right = inner.col + inner.extent.cols;
    std::vector<grid> parts;
    for (const window& w : {window{0, 0, {inner.row, cols}}, window{below, 0, {over.size()[1] - below, cols}},
                            window{inner.row, 0, {inner.extent.rows, inner.col}},
                            window{inner.row, right, {inner.extent.rows, cols - right}}}) {
        if (w.extent.size() != 0)
            parts.push_back(
                (over.dimensions() == 1 ? grid(w.extent.cols) : grid(w.extent.cols, w.extent.rows))
                    .offset(over.origin()[0] + w.col, over.origin()[1] + w.row));
    }
    return parts;
}

/// Returns what is left of the grid, or nothing if no part of it ran.
std::optional<std::vector<grid>> run_interior(call_state& call, const grid& over, const kernel_forms& kernel,
                                              std::size_t least) {
    recorder& r = call.trace;
    const node_id section = r.add({opcode::section});
    bool typed = false;
    r.fill(section, [&] { typed = kernel.record(); });
    // Without doubles, a driver reads the constants in a text as floats.
    const auto is_double = [](const node& n) { return n.type == kind::float64; };
    if (!typed || (!call.on->device().info().has_doubles && std::ranges::any_of(r.code.nodes, is_double)))
        return std::nullopt;
    const std::size_t first_row = over.dimensions() == 1 ? 0 : over.origin()[1];
    const interior inside(r.code, r.bound, section,
                          {first_row, over.origin()[0], {over.size()[1], over.size()[0]}});
    const shape extent = inside.found().extent;
    std::vector<grid> rest = parts_around(inside.found(), over);
    if (extent.size() < least * (2 + rest.size()) / 2 || r.code.size() > max_nodes ||
        !fits(r, inside, call.on->device().info()))
        return std::nullopt;
    const queue_choice choice(call.on);
    map_positions(kernel.name, extent, overlap::benign,
                  [&](const position& row, const position& col) { map_body(r, inside, row, col).record(); });
    return rest;
}

} // namespace

void launch_in_best_form(call_state& call, const grid& over, const kernel_forms& kernel) {
    std::size_t items = 0;
    if (over.has_group() || over.dimensions() > 2 ||
        __builtin_mul_overflow(over.size()[0], over.size()[1], &items) || items < least_of_all)
        return kernel.launch(over);
    const std::size_t least = least_items(call.on->device().info(), kernel.body);
    if (items < least || kernel.body.size() > max_nodes)
        return kernel.launch(over);
    const node_id nodes = call.trace.code.size();
    const std::size_t functions = call.trace.code.functions.size();
    const std::optional<std::vector<grid>> rest = run_interior(call, over, kernel, least);
    call.trace.rewind(nodes);
    call.trace.code.functions.resize(functions);
    for (const grid& part : rest.value_or(std::vector{over}))
        kernel.launch(part);
}

} // namespace metakern::detail
