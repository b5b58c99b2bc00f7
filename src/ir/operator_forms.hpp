#pragma once

// How OpenCL C writes each operation, for the printer and for the reader of streamed text.

#include <metakern/detail/record.hpp>

#include <array>
#include <string_view>

namespace metakern::detail {

/// C's precedence levels, tightest first.
enum class precedence : std::uint8_t {
    postfix,
    prefix,
    product,
    sum,
    shift,
    relation,
    equality,
    bit_and,
    bit_xor,
    bit_or,
    logical_and,
    logical_or,
    conditional
};

struct operator_form {
    std::string_view symbol;
    precedence level;
};

/// In the order of `operation`.
inline constexpr std::array<operator_form, 22> operator_forms{{
    {"", precedence::postfix},      {"-", precedence::prefix},    {"~", precedence::prefix},
    {"!", precedence::prefix},      {"+", precedence::sum},       {"-", precedence::sum},
    {"*", precedence::product},     {"/", precedence::product},   {"%", precedence::product},
    {"&", precedence::bit_and},     {"|", precedence::bit_or},    {"^", precedence::bit_xor},
    {"<<", precedence::shift},      {">>", precedence::shift},    {"==", precedence::equality},
    {"!=", precedence::equality},   {"<", precedence::relation},  {"<=", precedence::relation},
    {">", precedence::relation},    {">=", precedence::relation}, {"&&", precedence::logical_and},
    {"||", precedence::logical_or},
}};

constexpr const operator_form& form_of(operation op) {
    return operator_forms[std::size_t(op)];
}

} // namespace metakern::detail
