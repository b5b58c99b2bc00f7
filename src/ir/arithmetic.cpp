#include "ir/arithmetic.hpp"

#include "ir/spelling.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace metakern::detail {
namespace {

[[noreturn]] void refuse(recorder& r, std::string_view what, type a, type b) {
    r.finish(); // a stale value is the likelier cause
    raise("{} does not take {} and {}, near {}", what, a.name(), b.name(), to_string(r.current_place()));
}

type promoted(type t) {
    return t.lane() < kind::int32 ? type(kind::int32, t.lanes()) : t;
}

/// A conversion of a literal, where the host computes it exactly as the device would.
std::optional<std::uint64_t> converted_bits(type from, std::uint64_t bits, type to) {
    if (from.lane() == kind::float32 && to.lane() == kind::float64)
        return std::bit_cast<std::uint64_t>(double(std::bit_cast<float>(std::uint32_t(bits))));
    if (from.lane() == kind::float64 && to.lane() == kind::float32)
        return std::bit_cast<std::uint32_t>(float(std::bit_cast<double>(bits)));
    if (from.is_float())
        return std::nullopt;
    const auto as = [&]<class T>(T /*tag*/) {
        return from.is_signed_integer() ? T(std::int64_t(bits)) : T(bits);
    };
    if (to.lane() == kind::float32)
        return std::bit_cast<std::uint32_t>(as(0.0F));
    if (to.lane() == kind::float64)
        return std::bit_cast<std::uint64_t>(as(0.0));
    return to.is_bool() ? std::uint64_t(bits != 0) : scalar_bits(to, &bits);
}

bool is_integer_literal(const recorder& r, node_id id, std::uint64_t value) {
    return r.code[id].op == opcode::literal && r.code[id].type.is_integer() && r.code[id].data == value;
}

/// A comparison of two literals, which compilers warn of beside `&&`.
bool compare_literals(operation op, type t, std::uint64_t a, std::uint64_t b) {
    const auto real = [&](std::uint64_t bits) {
        return std::bit_cast<double>(converted_bits(t, bits, kind::float64).value_or(bits));
    };
    const std::partial_ordering order = t.is_float()            ? real(a) <=> real(b)
                                        : t.is_signed_integer() ? std::int64_t(a) <=> std::int64_t(b)
                                                                : a <=> b;
    return satisfies(op, order);
}

/// Identities of integers and bools, which keep the index arithmetic of views and skeletons readable.
std::optional<node_id> simplified(recorder& r, operation op, node_id a, node_id b) {
    const type t = r.type_of(a);
    for (const auto& [fixed, other] : {std::pair(a, b), std::pair(b, a)}) {
        if (is_logical(op) && r.code[fixed].op == opcode::literal)
            return (r.code[fixed].data != 0) == (op == operation::logical_and) ? other : fixed;
    }
    if (is_comparison(op) && r.code[a].op == opcode::literal && r.code[b].op == opcode::literal)
        return r.literal_bits(kind::boolean, compare_literals(op, t, r.code[a].data, r.code[b].data) ? 1 : 0);
    if (!t.is_integer())
        return std::nullopt;
    const bool adds = op == operation::add || op == operation::subtract;
    if (r.code[a].op == opcode::literal && r.code[b].op == opcode::literal &&
        (adds || op == operation::multiply)) {
        const std::uint64_t x = r.code[a].data;
        const std::uint64_t y = r.code[b].data;
        const std::uint64_t bits = op == operation::add ? x + y : op == operation::subtract ? x - y : x * y;
        return r.literal(t, &bits);
    }
    if ((adds || op == operation::shift_left || op == operation::shift_right) && is_integer_literal(r, b, 0))
        return a;
    if (op == operation::add && is_integer_literal(r, a, 0))
        return b;
    if (op == operation::multiply && (is_integer_literal(r, a, 0) || is_integer_literal(r, b, 1)))
        return a;
    if (op == operation::multiply && (is_integer_literal(r, b, 0) || is_integer_literal(r, a, 1)))
        return b;
    if (op == operation::divide && !t.is_signed_integer() && r.code[a].op == opcode::literal &&
        r.code[b].op == opcode::literal && r.code[b].data != 0)
        return r.literal_bits(t, r.code[a].data / r.code[b].data);
    if (is_integer_literal(r, b, 1) && (op == operation::divide || op == operation::remainder))
        return op == operation::divide ? a : r.literal_bits(t, 0);
    return std::nullopt;
}

node_id call_builtin(recorder& r, std::string_view name, type result, std::span<const node_id> arguments) {
    return r.add({opcode::builtin, result, 0, 0, name}, arguments);
}

type real_type(type t) {
    return t.is_float() ? t : type(kind::float64, t.lanes());
}

} // namespace

bool satisfies(operation comparison, std::partial_ordering order) {
    switch (comparison) {
        case operation::equal: return std::is_eq(order);
        case operation::not_equal: return std::is_neq(order);
        case operation::less: return std::is_lt(order);
        case operation::less_equal: return std::is_lteq(order);
        case operation::greater: return std::is_gt(order);
        default: return std::is_gteq(order);
    }
}

type arithmetic_type(type a, type b) {
    // The kinds are ordered so that the later one wins, as in C++ with 32-bit int and 64-bit long.
    return {std::max(promoted(a).lane(), promoted(b).lane()), std::max(a.lanes(), b.lanes())};
}

type common_type(type a, type b) {
    if (a.is_struct() || b.is_struct())
        return a;
    return a.lane() == b.lane() ? a.with_lanes(std::max(a.lanes(), b.lanes())) : arithmetic_type(a, b);
}

node_id convert(recorder& r, type to, node_id value) {
    const type from = r.type_of(value);
    if (from == to || to.is_none())
        return value;
    if (from.is_struct() && from.fields().size() == to.fields().size()) {
        std::vector<node_id> parts;
        for (const field& f : to.fields())
            parts.push_back(convert(r, f.type, member(r, value, unsigned(parts.size()))));
        return r.add({opcode::compose, to}, parts);
    }
    if (from.is_struct() || to.is_struct() || (from.is_vector() && from.lanes() != to.lanes()))
        refuse(r, "a conversion", from, to);
    if (to.is_vector() && !from.is_vector())
        return r.add({opcode::broadcast, to}, {convert(r, to.with_lanes(1), value)});
    if (r.code[value].op == opcode::literal) {
        if (const auto bits = converted_bits(from, r.code[value].data, to))
            return r.literal_bits(to, *bits);
    }
    // An integer that was widened and is cut back is itself again.
    if (r.code[value].op == opcode::cast && from.is_integer() && to.is_integer() &&
        from.size() >= to.size() && r.type_of(r.code.operand(value, 0)) == to)
        return r.code.operand(value, 0);
    if (to.is_bool())
        return r.add({opcode::binary, to, std::uint64_t(operation::not_equal)}, {value, r.zero(from)});
    return r.add({opcode::cast, to}, {value});
}

node_id unary(recorder& r, operation op, node_id value) {
    const type from = r.type_of(value);
    if (const node& test = r.code[value]; op == operation::logical_not && test.op == opcode::binary &&
                                          operation(test.data) == operation::not_equal)
        return r.add({opcode::binary, from, std::uint64_t(operation::equal)},
                     {r.code.operand(value, 0), r.code.operand(value, 1)});
    const type to = op == operation::logical_not ? type(kind::boolean, from.lanes()) : promoted(from);
    return r.add({opcode::unary, to, std::uint64_t(op)}, {convert(r, to, value)});
}

node_id binary(recorder& r, operation op, node_id left, node_id right) {
    const type a = r.type_of(left);
    const type b = r.type_of(right);
    type common = arithmetic_type(a, b);
    if (a.is_struct() || b.is_struct() || (needs_integers(op) && common.is_float()))
        refuse(r, "this operator", a, b);
    const type truth(kind::boolean, common.lanes());
    if (is_logical(op))
        common = truth;
    else if (op == operation::shift_left || op == operation::shift_right)
        common = promoted(a).with_lanes(common.lanes());
    left = convert(r, common, left);
    right = convert(r, common, right);
    if (const auto simple = simplified(r, op, left, right))
        return *simple;
    return r.add({opcode::binary, is_comparison(op) ? truth : common, std::uint64_t(op)}, {left, right});
}

node_id select(recorder& r, node_id condition, node_id if_true, node_id if_false) {
    const unsigned lanes = r.type_of(condition).lanes();
    type result = common_type(r.type_of(if_true), r.type_of(if_false));
    if (lanes > 1)
        result = result.with_lanes(lanes);
    if (r.code[condition].op == opcode::literal && r.type_of(condition).is_bool())
        return convert(r, result, r.code[condition].data != 0 ? if_true : if_false);
    return r.add({opcode::select, result}, {convert(r, {kind::boolean, lanes}, condition),
                                            convert(r, result, if_true), convert(r, result, if_false)});
}

/// PoCL's own abs takes a vector apart. Without a sign, the magnitude is the less of x and -x.
node_id magnitude(recorder& r, node_id x) {
    const type t = r.type_of(x);
    const type bits = integer_type(t.with_lanes(1).size(), false).with_lanes(t.lanes());
    if (t == bits || !t.is_vector())
        return t == bits ? x : call_builtin(r, "abs", bits, std::array{x});
    x = convert(r, bits, x);
    return call_builtin(r, "min", bits,
                        std::array{x, r.add({opcode::unary, bits, std::uint64_t(operation::negate)}, {x})});
}

node_id member(recorder& r, node_id aggregate, unsigned index) {
    const type whole = r.type_of(aggregate);
    if (whole.is_vector())
        return swizzle(r, aggregate, std::array{index});
    if (index >= whole.fields().size())
        refuse(r, "taking a field", whole, kind::uint32);
    if (r.code[aggregate].op == opcode::compose)
        return r.code.operand(aggregate, index);
    return r.add({opcode::member, whole.fields()[index].type, index}, {aggregate});
}

node_id swizzle(recorder& r, node_id vector, std::span<const unsigned> lanes) {
    const node source = r.code[vector];
    if (!source.type.is_vector())
        return convert(r, source.type.with_lanes(unsigned(lanes.size())), vector);
    if (lanes.size() == 1 && source.op == opcode::compose &&
        r.code.operands(vector).size() == source.type.lanes())
        return r.code.operand(vector, lanes[0]);
    if (source.op == opcode::broadcast)
        return swizzle(r, r.code.operand(vector, 0), lanes);
    const bool nested = source.op == opcode::swizzle;
    std::uint64_t packed = 0;
    for (std::size_t k = 0; k < lanes.size(); ++k)
        packed |= (nested ? source.data >> (4 * lanes[k]) & 15U : lanes[k]) << (4 * k);
    return r.add({opcode::swizzle, source.type.with_lanes(unsigned(lanes.size())), packed},
                 {nested ? r.code.operand(vector, 0) : vector});
}

// The same operations for typed values.

type type_of(const handle& value) {
    const operand x(value);
    recorder& r = active({&x});
    return r.type_of(r.take(x));
}

handle convert(type to, const operand& value) {
    recorder& r = active({&value});
    return r.wrap(convert(r, to, r.take(value)));
}

handle reinterpret(type to, const operand& value) {
    recorder& r = active({&value});
    const node_id x = r.take(value);
    const type result = to.with_lanes(r.type_of(x).lanes());
    if (result.size() != r.type_of(x).size() || result.is_bool() || r.type_of(x).is_bool())
        refuse(r, "bit_cast", r.type_of(x), result);
    return r.wrap(result == r.type_of(x) ? x : r.add({opcode::reinterpret, result}, {x}));
}

handle saturate(type to, const operand& value) {
    recorder& r = active({&value});
    node_id x = r.take(value);
    if (r.type_of(x).is_bool())
        x = convert(r, promoted(r.type_of(x)), x);
    // NVIDIA takes NaN to the least integer, from a double or to 64 bits.
    if (r.type_of(x).is_float())
        x = select(r, binary(r, operation::equal, x, x), x, r.zero(r.type_of(x)));
    return r.wrap(r.add({opcode::saturate, to.with_lanes(r.type_of(x).lanes())}, {x}));
}

handle unary(operation op, const operand& value) {
    recorder& r = active({&value});
    return r.wrap(unary(r, op, r.take(value)));
}

handle binary(operation op, const operand& left, const operand& right) {
    recorder& r = active({&left, &right});
    const node_id a = r.take(left);
    return r.wrap(binary(r, op, a, r.take(right)));
}

handle select(const operand& condition, const operand& if_true, const operand& if_false) {
    recorder& r = active({&condition, &if_true, &if_false});
    const node_id c = r.take(condition);
    const node_id a = r.take(if_true);
    return r.wrap(select(r, c, a, r.take(if_false)));
}

handle builtin(std::string_view name, signature form, std::initializer_list<operand> arguments) {
    recorder& r = active(operands(arguments));
    std::array<node_id, 3> storage{};
    const std::span ids(storage.data(), arguments.size());
    std::transform(arguments.begin(), arguments.end(), ids.begin(),
                   [&](const operand& x) { return r.take(x); });
    const bool real = form != signature::common && form != signature::lane_test;
    const std::size_t alike = form == signature::real_and_int ? 1 : ids.size();
    type common = real ? real_type(r.type_of(ids[0])) : r.type_of(ids[0]);
    for (std::size_t k = 1; k < ids.size(); ++k) {
        const type other = r.type_of(ids[k]);
        common = common_type(common, k >= alike ? common.with_lanes(other.lanes())
                                     : real     ? real_type(other)
                                                : other);
    }
    if (form == signature::lane_test)
        common = {kind::boolean, common.lanes()};
    for (std::size_t k = 0; k < ids.size(); ++k)
        ids[k] = convert(r, k < alike ? common : type(kind::int32, common.lanes()), ids[k]);
    if (name == "isnan") // PoCL's takes a vector apart
        return r.wrap(binary(r, operation::not_equal, ids[0], ids[0]));
    if (name == "step") // Intel's gives 0 for a NaN in a vector
        return r.wrap(
            convert(r, common, unary(r, operation::logical_not, binary(r, operation::less, ids[1], ids[0]))));
    switch (form) {
        case signature::real_test: return r.wrap(call_builtin(r, name, {kind::boolean, common.lanes()}, ids));
        case signature::real_to_int: return r.wrap(call_builtin(r, name, {kind::int32, common.lanes()}, ids));
        case signature::geometric:
        case signature::lane_test: return r.wrap(call_builtin(r, name, common.with_lanes(1), ids));
        default: break;
    }
    if (name == "abs")
        return r.wrap(magnitude(r, ids[0]));
    const type result = name == "abs_diff"
                            ? integer_type(common.with_lanes(1).size(), false).with_lanes(common.lanes())
                            : common;
    return r.wrap(call_builtin(r, name, result, ids));
}

handle absolute(const operand& value) {
    const handle x = convert({}, value);
    const type t = type_of(x);
    if (t.is_float())
        return builtin("fabs", signature::real, {x});
    return convert(promoted(t), t.is_signed_integer() ? builtin("abs", signature::common, {x}) : x);
}

handle extreme(bool larger, const operand& left, const operand& right) {
    recorder& r = active({&left, &right});
    node_id a = r.take(left);
    node_id b = r.take(right);
    const type common = common_type(r.type_of(a), r.type_of(b));
    a = convert(r, common, a);
    b = convert(r, common, b);
    if (common.is_bool())
        return r.wrap(binary(r, larger ? operation::logical_or : operation::logical_and, a, b));
    if (!common.is_float())
        return r.wrap(call_builtin(r, larger ? "max" : "min", common, std::array{a, b}));
    // Two choices, so that the first compiles to one instruction and the second is predictable.
    const node_id better = select(r, binary(r, larger ? operation::greater : operation::less, b, a), b, a);
    return r.wrap(select(r, binary(r, operation::not_equal, b, b), b, better));
}

handle compose(type t, operands parts) {
    recorder& r = active(parts);
    std::vector<node_id> ids;
    ids.reserve(parts.size());
    std::size_t filled = 0;
    for (const operand& part : parts) {
        const node_id x = r.take(part);
        const bool fits = t.is_struct() ? filled < t.fields().size() : !r.type_of(x).is_struct();
        if (!fits)
            refuse(r, "mk::make", t, r.type_of(x));
        ids.push_back(
            convert(r, t.is_struct() ? t.fields()[filled].type : t.with_lanes(r.type_of(x).lanes()), x));
        filled += t.is_struct() ? 1 : r.type_of(x).lanes();
    }
    const std::size_t needed = t.is_struct() ? t.fields().size() : t.lanes();
    if (filled != needed)
        raise("a {} is made of {} values, not {}, near {}", t.name(), needed, filled,
              to_string(r.current_place()));
    if (!t.is_struct() && ids.size() == 1)
        return r.wrap(ids[0]);
    return r.wrap(r.add({opcode::compose, t}, ids));
}

handle member(const handle& aggregate, unsigned index) {
    if (aggregate.trace == 0)
        return {};
    const operand x(aggregate);
    recorder& r = active({&x});
    return r.wrap(member(r, r.take(x), index));
}

handle swizzle(const operand& vector, std::span<const unsigned> lanes) {
    recorder& r = active({&vector});
    return r.wrap(swizzle(r, r.take(vector), lanes));
}

handle named(std::string_view name, const operand& value, place where) {
    check_identifier(name, "a value");
    recorder& r = active({&value});
    const node_id x = r.take(value);
    r.at(where);
    return r.wrap(r.code[x].op == opcode::literal ? x
                                                  : r.add({opcode::named, r.type_of(x), 0, 0, name}, {x}));
}

handle argument(std::string_view name, type t, const void* bytes) {
    if (!name.empty())
        check_identifier(name, "an argument");
    recorder& r = active();
    return r.wrap(r.bind_value(t, bytes, name));
}

} // namespace metakern::detail
