#pragma once

// The one representation that expressions, lambdas, typed kernels and streams record onto.

#include "ir/raise.hpp"

#include <metakern/detail/parameters.hpp>
#include <metakern/detail/shared.hpp>

#include <string>
#include <vector>

namespace metakern::detail {

using node_id = std::uint32_t;

/// A trace may record this many nodes.
inline constexpr std::size_t max_trace_nodes = std::size_t{1} << 20U;

enum class opcode : std::uint8_t {
    // Leaves, which are visible in every block.
    literal,       ///< data: the bits of a scalar
    argument,      ///< data: its binding
    buffer,        ///< a global array; data: its binding
    local_buffer,  ///< a local array sized at launch; data: its binding
    group_scratch, ///< a local array with an element for each work-item
    local_array,   ///< data: its size
    view,          ///< a view passed to a typed kernel; operands: size, load section[, store section]
    input,         ///< a parameter of a function or section; data: its index
    array_input,
    symbol, ///< a variable of streamed text
    // Values. Operands have the types that the operation needs: recording inserts every conversion.
    size_of,
    work_item, ///< data: query * 4 + dimension
    read,      ///< of a variable
    load,      ///< array, index; more lanes than the array's elements read consecutive ones
    member,    ///< data: the field
    swizzle,   ///< data: four bits for each lane
    compose,
    broadcast,
    cast,
    reinterpret,
    saturate,
    unary,  ///< data: the operation
    binary, ///< data: the operation
    select,
    builtin,
    call,      ///< data: index into tape::functions
    in_bounds, ///< index, size
    named,
    // Statements. A read, a load, or a member or swizzle of one also serves as the target of a store or
    // atomic.
    variable,
    private_array, ///< data: its size
    store,         ///< target, value; data: the operation of a compound assignment
    atomic,        ///< target, values
    effect_call,
    barrier, ///< data: whether it orders global memory too
    jump,    ///< data: the jump
    loop_test,
    raw_text,
    raw_type,
    raw_function, ///< its name; with flag::open_call, a call whose last argument and ')' the text supplies
    raw_hole,     ///< data: the first node that prints in place
    result,
    // Statements that open a block, and the one that closes it.
    branch,
    otherwise,
    counted_loop, ///< begin, end, step; its value is the counter; data: 0 up, 1 down, 2 by the step's sign
    loop,
    section, ///< a fragment for a skeleton to replay; never printed
    only_if, ///< printed, without braces, for some targets; data: the feature
    end,     ///< data: the node that opened the block
};

/// Bits of node::flags, by opcode.
namespace flag {
inline constexpr std::uint8_t read_only = 1;                            // arrays
inline constexpr std::uint8_t exact_name = 2;                           // arguments and arrays
inline constexpr std::uint8_t in_local = 4, in_private = 8;             // array inputs
inline constexpr std::uint8_t is_input = 16, is_output = 32;            // buffers: their role in an algorithm
inline constexpr std::uint8_t at_start = 64;                            // buffers: the offset is 0
inline constexpr std::uint8_t is_row = 1, is_col = 4;                   // inputs
inline constexpr std::uint8_t in_range = 1, aligned = 2, streaming = 4; // loads
inline constexpr std::uint8_t backwards = 8; // packets: later positions lie lower in memory
inline constexpr std::uint8_t by_warp = 16;  // the target of a struct's store
inline constexpr std::uint8_t settled = 1; // max, == and !=: only at column 0 does the second operand matter
inline constexpr std::uint8_t through_helper = 1; // atomic: data is the function that takes the address
inline constexpr std::uint8_t open_call = 1;      // raw_function
inline constexpr std::uint8_t negated = 1;        // only_if
} // namespace flag

/// What only_if can ask of the target.
namespace feature {
inline constexpr unsigned ptx = 1;         ///< inline PTX
inline constexpr unsigned whole_warps = 2; ///< PTX, and groups made of whole warps
inline constexpr unsigned oclgrind = 4;
inline constexpr unsigned pocl = 8;
} // namespace feature

/// Has no padding, since tapes are hashed and compared as bytes. Its operands and text end where the next
/// node's begin.
struct node {
    opcode op;
    std::uint8_t flags;
    metakern::type type;
    node_id block; ///< the node that opened the enclosing block, plus 1; 0 at the top
    std::uint32_t first_operand;
    std::uint32_t first_char;
    std::uint64_t data;
};
static_assert(std::has_unique_object_representations_v<node>);

struct function_definition;

struct tape {
    std::vector<node> nodes;
    std::vector<node_id> operand_ids;
    std::string chars;
    std::vector<shared<const function_definition>> functions;
    std::vector<place> places; ///< for diagnostics only; never part of a key

    [[nodiscard]] node_id size() const { return node_id(nodes.size()); }
    const node& operator[](node_id id) const { return nodes[id]; }
    [[nodiscard]] std::span<const node_id> operands(node_id id) const {
        const std::size_t end = id + 1 < size() ? nodes[id + 1].first_operand : operand_ids.size();
        return {operand_ids.data() + nodes[id].first_operand, end - nodes[id].first_operand};
    }
    [[nodiscard]] node_id operand(node_id id, unsigned index) const {
        return operand_ids[nodes[id].first_operand + index];
    }
    [[nodiscard]] std::string_view text(node_id id) const {
        const std::size_t end = id + 1 < size() ? nodes[id + 1].first_char : chars.size();
        return {chars.data() + nodes[id].first_char, end - nodes[id].first_char};
    }
    [[nodiscard]] const function_definition& callee(node_id id) const;

    /// Whether callee() applies.
    [[nodiscard]] bool has_callee(node_id id) const {
        const opcode op = nodes[id].op;
        return op == opcode::call || op == opcode::effect_call || op == opcode::raw_function ||
               (op == opcode::atomic && nodes[id].flags != 0);
    }

    /// Whether the function that a node calls may write to the array that is its operand `index`.
    [[nodiscard]] bool writes_operand(node_id call, std::size_t index) const;

    /// The buffers that the nodes from `first` on may write to.
    [[nodiscard]] std::vector<node_id> written_arrays(node_id first) const;

    /// Drops node `first` and all after it.
    void truncate(node_id first);
    /// The load or read at the bottom of a chain of members and swizzles.
    [[nodiscard]] node_id target_root(node_id id) const;
    /// Whether a node names memory or a variable.
    [[nodiscard]] bool is_target(node_id id) const;
    /// Whether evaluating the node itself can fault, so that a guard must protect it.
    [[nodiscard]] bool can_trap(node_id id) const;
    /// The first operand that the node evaluates only under a condition; past the last if there is none.
    [[nodiscard]] std::size_t first_guarded_operand(node_id id) const;
    [[nodiscard]] address_space space_of(node_id array) const;
};

constexpr bool is_leaf(opcode op) {
    return op <= opcode::symbol;
}
constexpr bool is_statement(opcode op) {
    return op >= opcode::variable;
}
constexpr bool is_raw(opcode op) {
    return op >= opcode::raw_text && op <= opcode::raw_hole;
}
constexpr bool opens_block(opcode op) {
    return op >= opcode::branch && op <= opcode::only_if;
}
constexpr bool is_loop(opcode op) {
    return op == opcode::counted_loop || op == opcode::loop;
}
constexpr bool is_logical(operation op) {
    return op == operation::logical_and || op == operation::logical_or;
}
constexpr bool is_comparison(operation op) {
    return op >= operation::equal && op <= operation::greater_equal;
}
constexpr bool needs_integers(operation op) {
    return op >= operation::remainder && op <= operation::shift_right;
}
constexpr bool is_array(opcode op) {
    return (op >= opcode::buffer && op <= opcode::view) || op == opcode::array_input ||
           op == opcode::private_array;
}

struct storage;

/// One argument of a launch, as the runtime needs it.
struct binding {
    enum class form : std::uint8_t { value, memory, host, local };
    form is = form::value;
    node_id node = 0;
    type element;
    shared<storage> buffer;
    const void* host = nullptr;
    std::size_t offset = 0; ///< in elements; for a value, where its bytes start in bindings::bytes
    std::size_t count = 0;
};

struct bindings {
    std::vector<binding> slots;
    std::vector<std::byte> bytes;
};

/// A device function: OpenCL C text, or a tape. A tape's bindings are further parameters, after the declared
/// ones.
struct function_definition : counted {
    std::string name;
    type result;
    std::vector<parameter> parameters;
    std::string source;
    std::vector<shared<const function_definition>> uses;
    tape body;
    place where;
    bool has_effects = false;
    bool can_trap = true;
    bool needs_group = false;   ///< it has a barrier, or text that may
    bool knows_position = true; ///< it asks for a work-item's ids, or has text that may
    bool widenable = false;     ///< its tape can be inlined into widened code
    bool value_last = false;    ///< its last declared parameter is printed after all others, for an open call
    std::uint64_t serial = 0;   ///< stands for the definition in keys
    bindings captured;
    std::vector<node_id> written; ///< of the captured buffers
};

inline const function_definition& tape::callee(node_id id) const {
    return *functions[nodes[id].data];
}

} // namespace metakern::detail
