#pragma once

/// @file
/// C++'s operators on device values, vecs and ranges.

#include <metakern/detail/apply.hpp>

namespace metakern {
namespace detail {

/// The type to which C++ brings the operands of arithmetic.
template <class A, class B>
using arithmetic_t = decltype(A{} + B{});

} // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define METAKERN_UNARY(name, symbol, Operand)                                                                \
    namespace detail {                                                                                       \
    struct name##_op {                                                                                       \
        template <Operand A>                                                                                 \
        static constexpr auto host(A a) {                                                                    \
            return symbol static_cast<                                                                       \
                std::conditional_t<operation::name == operation::logical_not, bool, decltype(+a)>>(a);       \
        }                                                                                                    \
        static handle record(const operand& a) { return unary(operation::name, a); }                         \
    };                                                                                                       \
    }                                                                                                        \
    template <detail::overloaded A>                                                                          \
    auto operator symbol(const A& a) {                                                                       \
        return detail::apply<detail::name##_op>(a);                                                          \
    }

#define METAKERN_BINARY(name, symbol, Operand, Left, Right)                                                  \
    namespace detail {                                                                                       \
    struct name##_op {                                                                                       \
        template <Operand A, Operand B>                                                                      \
        static constexpr auto host(A a, B b) {                                                               \
            return static_cast<Left>(a) symbol static_cast<Right>(b);                                        \
        }                                                                                                    \
        static handle record(const operand& a, const operand& b) { return binary(operation::name, a, b); }   \
    };                                                                                                       \
    }                                                                                                        \
    template <class A, class B>                                                                              \
    requires detail::overloaded<A> ||(operand<A> && detail::overloaded<B>)auto operator symbol(const A& a,   \
                                                                                               const B& b) { \
        return detail::apply<detail::name##_op>(a, b);                                                       \
    }
#define METAKERN_COMMON arithmetic_t<A, B>
#define METAKERN_ARITHMETIC(name, symbol, Operand)                                                           \
    METAKERN_BINARY(name, symbol, Operand, METAKERN_COMMON, METAKERN_COMMON)
// NOLINTEND(bugprone-macro-parentheses)

/// @{ C++'s operator, with its promotions: recorded for device values, lane by lane for vecs, and lazy for
/// ranges. On the device, `&&` and `||` guard the loads and divisions on their right.
METAKERN_UNARY(negate, -, number)
METAKERN_UNARY(bit_not, ~, std::integral)
METAKERN_UNARY(logical_not, !, number)
METAKERN_ARITHMETIC(add, +, number)
METAKERN_ARITHMETIC(subtract, -, number)
METAKERN_ARITHMETIC(multiply, *, number)
METAKERN_ARITHMETIC(divide, /, number)
METAKERN_ARITHMETIC(remainder, %, std::integral)
METAKERN_ARITHMETIC(bit_and, &, std::integral)
METAKERN_ARITHMETIC(bit_or, |, std::integral)
METAKERN_ARITHMETIC(bit_xor, ^, std::integral)
METAKERN_ARITHMETIC(equal, ==, number)
METAKERN_ARITHMETIC(not_equal, !=, number)
METAKERN_ARITHMETIC(less, <, number)
METAKERN_ARITHMETIC(less_equal, <=, number)
METAKERN_ARITHMETIC(greater, >, number)
METAKERN_ARITHMETIC(greater_equal, >=, number)
METAKERN_BINARY(shift_left, <<, std::integral, A, B)
METAKERN_BINARY(shift_right, >>, std::integral, A, B)
METAKERN_BINARY(logical_and, &&, number, bool, bool)
METAKERN_BINARY(logical_or, ||, number, bool, bool)
/// @}

#undef METAKERN_UNARY
#undef METAKERN_BINARY
#undef METAKERN_COMMON
#undef METAKERN_ARITHMETIC

/// `a` in its promoted type.
template <detail::overloaded A>
auto operator+(const A& a) {
    return a * literal(1);
}

} // namespace metakern
