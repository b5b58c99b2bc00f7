// Prints values. Where OpenCL C's rules differ from the tape's, the casts are added here.

#include "ir/print_state.hpp"

#include <metakern/work_item.hpp>

#include <fmt/format.h>

namespace metakern::detail {
namespace {

constexpr std::string_view items_in_group = "get_local_size(0) * get_local_size(1) * get_local_size(2)";

// Only streamed holes, which name no parts, can reach these.
constexpr unsigned max_nesting = 1000;
constexpr std::size_t max_expression_chars = std::size_t{1} << 20U;

/// The loosest operand that needs no parentheses. It is tighter than C demands where compilers warn.
precedence loosest_operand(precedence level) {
    switch (level) {
        case precedence::product:
        case precedence::shift:
        case precedence::bit_and:
        case precedence::bit_xor:
        case precedence::bit_or: return precedence::prefix;
        case precedence::sum: return precedence::product;
        case precedence::relation:
        case precedence::equality: return precedence::sum;
        default: return precedence::equality;
    }
}

/// The signed integers in which OpenCL gives, and takes, a comparison of vectors of this type.
type mask_type(type t) {
    return integer_type(t.is_bool() ? 4 : t.with_lanes(1).size(), true).with_lanes(t.lanes());
}

std::string swizzle_suffix(std::uint64_t packed, unsigned count, unsigned source_lanes) {
    std::string digits;
    std::string letters;
    for (unsigned k = 0; k < count; ++k) {
        digits += "0123456789abcdef"[packed >> (4 * k) & 15U];
        letters += "xyzw"[packed >> (4 * k) & 3U];
    }
    if (source_lanes <= 4 && count <= 4)
        return letters;
    if (2 * count == source_lanes) {
        if (std::string_view("01234567").starts_with(digits))
            return "lo";
        if (std::string_view("0123456789abcdef").substr(count, count) == digits)
            return "hi";
        if (std::string_view("02468ace").starts_with(digits))
            return "even";
        if (std::string_view("13579bdf").starts_with(digits))
            return "odd";
    }
    return "s" + digits;
}

} // namespace

body_printer::text body_printer::expression(node_id id) {
    const opcode op = code_[id].op;
    const bool in_place =
        in_hole_ && id >= first_in_place_ && !plan_.fixed[id] && !is_leaf(op) && !is_statement(op);
    if (!name_[id].empty() && !in_place)
        return {name_[id]};
    ++nesting_;
    text result = nesting_ > max_nesting ? text{} : computed(id);
    if (nesting_-- > max_nesting || result.code.size() > max_expression_chars)
        raise("the expression near {} is too large to print in place: name its parts with mk::named",
              to_string(place_));
    return result;
}

std::string body_printer::within(node_id id, precedence loosest) {
    const text inner = expression(id);
    return inner.level <= loosest ? inner.code : "(" + inner.code + ")";
}

/// An operand whose type `other` already imposes, so that a small literal needs no suffix, nor a scalar a
/// broadcast.
std::string body_printer::beside(node_id id, node_id other, precedence loosest) {
    const opcode other_op = code_[other].op;
    if (other_op == opcode::literal || other_op == opcode::broadcast || code_[id].type.is_bool())
        return within(id, loosest);
    if (code_[id].op == opcode::broadcast && name_[id].empty())
        return within(code_.operand(id, 0), loosest);
    if (code_[id].op == opcode::literal && code_[id].type.is_integer() && code_[id].data <= INT32_MAX)
        return fmt::format("{}", code_[id].data);
    return within(id, loosest);
}

std::string body_printer::list(std::span<const node_id> ids) {
    std::string joined;
    for (const node_id id : ids)
        joined += (joined.empty() ? "" : ", ") + expression(id).code;
    return joined;
}

body_printer::text body_printer::computed(node_id id) {
    const node& n = code_[id];
    const auto inputs = code_.operands(id);
    switch (n.op) {
        case opcode::literal: {
            std::string code = scalar_literal(n.type, n.data);
            const bool prefixed = code[0] == '-' || code[0] == '(';
            return {std::move(code), prefixed ? precedence::prefix : precedence::postfix};
        }
        case opcode::symbol: return {std::string(code_.text(id))};
        case opcode::size_of: return {size_of(inputs[0])};
        case opcode::work_item: return work_item(id);
        case opcode::read:
        case opcode::named: return expression(inputs[0]);
        case opcode::load:
            if (n.type.lanes() == code_[inputs[0]].type.lanes())
                return element(id);
            if ((n.flags & flag::aligned) == 0)
                return {fmt::format("vload{}(0, &{})", n.type.lanes(), element(id).code)};
            return {fmt::format("*({})&{}", pointer_type(inputs[0], n.type), element(id).code),
                    precedence::prefix};
        case opcode::member:
        case opcode::swizzle: return part_of(id, expression(inputs[0]));
        case opcode::compose:
        case opcode::broadcast: return composition(id);
        case opcode::cast:
        case opcode::reinterpret:
        case opcode::saturate: return conversion(id);
        case opcode::unary:
        case opcode::binary: return operation_text(id);
        case opcode::select: return choice(id);
        case opcode::builtin:
            return as_mask(id,
                           {fmt::format("{}({})", program_.builtin(code_.text(id), n.type), list(inputs))});
        case opcode::call: return call(id);
        case opcode::in_bounds: {
            const std::string index = expression(inputs[0]).code;
            return {bounds_test(index, expression(inputs[1]).code, id)};
        }
        default:
            raise("a device value is used where its definition is not visible, near {}", to_string(place_));
    }
}

body_printer::text body_printer::work_item(node_id id) const {
    constexpr std::array queries{"global_id",   "local_id",   "group_id",
                                 "global_size", "local_size", "num_groups"};
    const std::uint64_t what = code_[id].data / 4;
    const std::uint64_t dimension = code_[id].data % 4;
    if (dimension < 3 || program_.options.dimensions == 1)
        return {fmt::format("get_{}({})", queries[what], dimension % 3)};
    if (query(what) == query::local_size)
        return {std::string(items_in_group), precedence::product};
    return {"get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2))",
            precedence::sum};
}

/// A comparison of vectors gives integers as wide as its operands; the tape's masks are ints.
body_printer::text body_printer::as_mask(node_id id, const text& comparison) {
    const type t = code_[id].type;
    if (!t.is_bool() || !t.is_vector() || mask_type(code_[code_.operand(id, 0)].type) == mask_type(t))
        return comparison;
    return {fmt::format("convert_{}({})", t.name(), comparison.code)};
}

body_printer::text body_printer::operation_text(node_id id) {
    const node& n = code_[id];
    const auto inputs = code_.operands(id);
    auto op = operation(n.data);
    if (n.type.is_vector()) // masks combine bit by bit
        op = op == operation::logical_and   ? operation::bit_and
             : op == operation::logical_or  ? operation::bit_or
             : op == operation::logical_not ? operation::bit_not
                                            : op;
    const auto [symbol, level] = form_of(op);
    if (n.op == opcode::unary) {
        const std::string inner = within(inputs[0], precedence::prefix);
        return {inner[0] == '-' ? fmt::format("{}({})", symbol, inner) : fmt::format("{}{}", symbol, inner),
                level};
    }
    const precedence loosest = loosest_operand(level);
    const bool chains =
        level != precedence::shift && level != precedence::relation && level != precedence::equality;
    const node& first = code_[inputs[0]];
    std::string left;
    if (level == precedence::shift) {
        left = within(inputs[0], loosest);
    } else if (first.op == opcode::literal || first.op == opcode::broadcast) {
        left = beside(inputs[0], inputs[1], loosest);
    } else {
        const text inner = expression(inputs[0]);
        left =
            inner.level <= loosest || (chains && inner.level == level) ? inner.code : "(" + inner.code + ")";
    }
    return as_mask(id, {fmt::format("{} {} {}", left, symbol, beside(inputs[1], inputs[0], loosest)), level});
}

body_printer::text body_printer::conversion(node_id id) {
    const node& n = code_[id];
    const node_id value = code_.operand(id, 0);
    if (n.op == opcode::reinterpret)
        return {fmt::format("as_{}({})", n.type.name(), expression(value).code)};
    if (n.op == opcode::saturate)
        return {fmt::format("convert_{}_sat({})", n.type.name(), expression(value).code)};
    if (!n.type.is_vector())
        return {fmt::format("({}){}", n.type.name(), within(value, precedence::prefix)), precedence::prefix};
    if (code_[value].type.is_bool()) {
        // PoCL's abs takes a vector apart, and Oclgrind gets every other way wrong.
        const bool by_abs = (program_.options.features & feature::oclgrind) != 0;
        return {fmt::format("convert_{}({})", n.type.name(),
                            by_abs ? fmt::format("abs({})", expression(value).code)
                                   : within(value, precedence::prefix) + " & 1")};
    }
    return {fmt::format("convert_{}({})", n.type.name(), expression(value).code)};
}

body_printer::text body_printer::choice(node_id id) {
    const type t = code_[id].type;
    const auto inputs = code_.operands(id);
    const type condition = code_[inputs[0]].type;
    const std::string test =
        condition.is_vector() && mask_type(t) != mask_type(condition)
            ? fmt::format("convert_{}({})", mask_type(t).name(), expression(inputs[0]).code)
            : within(inputs[0], condition.is_vector() ? precedence::equality : precedence::logical_or);
    const std::string if_true = within(inputs[1], precedence::logical_or);
    const std::string code = fmt::format("{} ? {} : {}", test, if_true, expression(inputs[2]).code);
    // C promotes narrow arms to int, which would pick another overload of a built-in.
    if (t.is_integer() && t.size() < 4 && !t.is_vector())
        return {fmt::format("({})({})", t.name(), code), precedence::prefix};
    return {code, precedence::conditional};
}

body_printer::text body_printer::composition(node_id id) {
    const type t = code_[id].type;
    const auto inputs = code_.operands(id);
    std::vector<std::string> parts;
    if (t.is_struct()) {
        for (const unsigned index : fields_in_memory(t))
            parts.push_back(expression(inputs[index]).code);
        // In a hole it is const, so that text which assigns to it fails to build.
        return {fmt::format("({}{}){{{}}}", in_hole_ ? "const " : "", t.name(), fmt::join(parts, ", ")),
                precedence::prefix};
    }
    for (const node_id part : inputs)
        parts.push_back(code_[part].type == kind::boolean ? "-(int)" + within(part, precedence::prefix)
                                                          : expression(part).code);
    return {fmt::format("({})({})", t.name(), fmt::join(parts, ", ")), precedence::prefix};
}

body_printer::text body_printer::part_of(node_id id, const text& whole) {
    const node& n = code_[id];
    const type from = code_[code_.operand(id, 0)].type;
    const std::string suffix = n.op == opcode::member ? std::string(from.fields()[n.data].name)
                                                      : swizzle_suffix(n.data, n.type.lanes(), from.lanes());
    const std::string code = whole.level == precedence::postfix ? fmt::format("{}.{}", whole.code, suffix)
                                                                : fmt::format("({}).{}", whole.code, suffix);
    if (n.op == opcode::swizzle && n.type == kind::boolean)
        return {code + " != 0", precedence::equality};
    return {code};
}

body_printer::text body_printer::target(node_id id) {
    const node& n = code_[id];
    if (n.op == opcode::member || n.op == opcode::swizzle)
        return part_of(id, target(code_.operand(id, 0)));
    if (n.op == opcode::load)
        note_written(code_.operand(id, 0));
    return computed(id);
}

body_printer::text body_printer::element(node_id load) {
    const node_id array = code_.operand(load, 0);
    const node& index_node = code_[code_.operand(load, 1)];
    const bool plain_number = index_node.op == opcode::literal && index_node.data <= INT32_MAX;
    const std::string index =
        plain_number ? fmt::format("{}", index_node.data) : expression(code_.operand(load, 1)).code;
    if (!check_bounds_)
        return {fmt::format("{}[{}]", name_[array], index)};
    const std::string test = bounds_test(index, size_of(array), load);
    if (code_.space_of(array) != address_space::global)
        return {fmt::format("{}[{} ? {} : 0]", name_[array], test, index)};
    // A bad access goes to spare room in the fault buffer, so that it harms nothing.
    return {fmt::format("(*({} ? &{}[{}] : (global {}*)({} + {})))", test, name_[array], index,
                        storage_name(code_[array].type), fault_name, fault_sink_offset / 4)};
}

std::string body_printer::bounds_test(const std::string& index, const std::string& size, node_id at) {
    uses_fault_ = true;
    return fmt::format("mk_in_bounds({}, {}, {}, {})", index, size, program_.check_site(code_.places[at]),
                       fault_name);
}

std::string body_printer::size_of(node_id array) {
    const node& n = code_[array];
    if (n.op == opcode::local_array || n.op == opcode::private_array)
        return scalar_literal(kind::uint64, n.data);
    if (n.op == opcode::group_scratch)
        return std::string(items_in_group);
    std::string& name = size_names_[array];
    if (name.empty())
        name = names_.take(name_[array] + "_size");
    return name;
}

void body_printer::note_written(node_id array) {
    written_.insert(array);
}

std::string body_printer::pointer_type(node_id array, type element) {
    const node& n = code_[array];
    const bool declared = n.op == opcode::array_input || (n.flags & flag::exact_name) != 0;
    const bool is_const = (n.op == opcode::buffer || n.op == opcode::array_input) &&
                          ((n.flags & flag::read_only) != 0 || (!declared && !written_.contains(array)));
    constexpr std::array spaces{"global ", "local ", ""};
    return fmt::format("{}{}{}*", spaces[std::size_t(code_.space_of(array))], is_const ? "const " : "",
                       storage_name(element));
}

body_printer::text body_printer::call(node_id id) {
    using part = printed_parameter::part;
    const function_definition& definition = code_.callee(id);
    const printed_function& callee = program_.function(definition);
    const auto inputs = code_.operands(id);
    // An open call lacks the function's last declared parameter, which is printed last.
    const bool open = code_[id].op == opcode::raw_function;
    std::vector<std::string> arguments;
    for (const printed_parameter& p : callee.parameters) {
        if (p.is == part::fault) {
            uses_fault_ = true;
            arguments.emplace_back(fault_name);
        } else if (p.is == part::size) {
            arguments.push_back(size_of(inputs[p.slot]));
        } else if (!open || p.slot + 1 != definition.parameters.size()) {
            if (p.is == part::pointer && code_.writes_operand(id, p.slot))
                note_written(inputs[p.slot]);
            arguments.push_back(expression(inputs[p.slot]).code);
        }
    }
    return {fmt::format("{}({}{}", callee.name, fmt::join(arguments, ", "), open ? "," : ")")};
}

} // namespace metakern::detail
