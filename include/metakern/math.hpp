#pragma once

/// @file
/// OpenCL's maths and integer functions, typed as `<cmath>` types them. Each takes host values, device values
/// or, lazily, ranges, and works on a vec lane by lane.

#include <metakern/convert.hpp>
#include <metakern/operators.hpp>

#include <cmath>

namespace metakern {
namespace detail {

template <class... T>
using real_t = std::conditional_t<(std::is_same_v<T, float> && ...), float, double>;

template <class T>
inline constexpr T pi = T(3.141592653589793238462643383279502884L);

template <class T>
constexpr auto bits_of(T x) {
    return static_cast<std::make_unsigned_t<T>>(x);
}

__extension__ using int128 = __int128;
__extension__ using uint128 = unsigned __int128;

struct abs_op {
    template <number T>
    static auto host(T x) {
        if constexpr (std::is_signed_v<decltype(+x)>)
            return std::abs(+x);
        else
            return x;
    }
    static handle record(const operand& x) { return absolute(x); }
};

template <bool Larger>
struct extreme_op {
    template <number A, number B, class T = std::common_type_t<A, B>>
    static constexpr T host(A a, B b) {
        return b != b || (Larger ? T(a) < T(b) : T(b) < T(a)) ? T(b) : T(a);
    }
    static handle record(const operand& a, const operand& b) { return extreme(Larger, a, b); }
};

} // namespace detail

// Defines metakern::name. On the host, the operands become x, y and z of type T, and `formula` is the result.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define METAKERN_BUILTIN(name, form, Operand, Common, arity, formula)                                        \
    namespace detail {                                                                                       \
    struct name##_function {                                                                                 \
        template <class T>                                                                                   \
        static auto compute([[maybe_unused]] T x, [[maybe_unused]] T y = {}, [[maybe_unused]] T z = {}) {    \
            return formula;                                                                                  \
        }                                                                                                    \
        template <Operand... A>                                                                              \
        static auto host(A... a) {                                                                           \
            return compute(static_cast<Common<A...>>(a)...);                                                 \
        }                                                                                                    \
        static handle record(const auto&... a) { return builtin(#name, signature::form, {a...}); }           \
    };                                                                                                       \
    }                                                                                                        \
    template <operand... A>                                                                                  \
    requires(sizeof...(A) == arity) auto name(const A&... a) {                                               \
        return detail::apply<detail::name##_function>(a...);                                                 \
    }
#define METAKERN_REAL(name, arity, formula) METAKERN_BUILTIN(name, real, number, real_t, arity, T(formula))
#define METAKERN_STD1(name) METAKERN_REAL(name, 1, std::name(x))
#define METAKERN_STD2(name) METAKERN_REAL(name, 2, std::name(x, y))
#define METAKERN_TEST(name) METAKERN_BUILTIN(name, real_test, number, real_t, 1, bool(std::name(x)))
#define METAKERN_INTEGER(name, arity, formula)                                                               \
    METAKERN_BUILTIN(name, common, std::integral, std::common_type_t, arity, T(formula))
#define METAKERN_SCALED(name, formula)                                                                       \
    namespace detail {                                                                                       \
    struct name##_function {                                                                                 \
        template <number A, std::integral N>                                                                 \
        static auto host(A x, N n) {                                                                         \
            return real_t<A>(formula);                                                                       \
        }                                                                                                    \
        static handle record(const operand& x, const operand& n) {                                           \
            return builtin(#name, signature::real_and_int, {x, n});                                          \
        }                                                                                                    \
    };                                                                                                       \
    }                                                                                                        \
    template <operand A, operand N>                                                                          \
    auto name(const A& x, const N& n) {                                                                      \
        return detail::apply<detail::name##_function>(x, n);                                                 \
    }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
/// @{ As its namesake in `<cmath>`, within OpenCL's error bounds. It is a float if every operand is, and
/// otherwise a double.
METAKERN_STD1(acos) METAKERN_STD1(acosh) METAKERN_STD1(asin) METAKERN_STD1(asinh) METAKERN_STD1(atan)
METAKERN_STD1(atanh) METAKERN_STD1(cbrt) METAKERN_STD1(ceil) METAKERN_STD1(cos) METAKERN_STD1(cosh)
METAKERN_STD1(erf) METAKERN_STD1(erfc) METAKERN_STD1(exp) METAKERN_STD1(exp2) METAKERN_STD1(expm1)
METAKERN_STD1(fabs) METAKERN_STD1(floor) METAKERN_STD1(lgamma) METAKERN_STD1(log) METAKERN_STD1(log10)
METAKERN_STD1(log1p) METAKERN_STD1(log2) METAKERN_STD1(logb) METAKERN_STD1(rint) METAKERN_STD1(round)
METAKERN_STD1(sin) METAKERN_STD1(sinh) METAKERN_STD1(sqrt) METAKERN_STD1(tan) METAKERN_STD1(tanh)
METAKERN_STD1(tgamma) METAKERN_STD1(trunc)
METAKERN_STD2(atan2) METAKERN_STD2(copysign) METAKERN_STD2(fdim) METAKERN_STD2(fmax) METAKERN_STD2(fmin)
METAKERN_STD2(fmod) METAKERN_STD2(hypot) METAKERN_STD2(nextafter) METAKERN_STD2(pow)
/// @}

/// @{ As its namesake in `<cmath>`: a bool for each lane, and not OpenCL's int.
METAKERN_TEST(isfinite) METAKERN_TEST(isinf) METAKERN_TEST(isnan) METAKERN_TEST(isnormal) METAKERN_TEST(signbit)
/// @}

/// `remainder(x, y)` is x - n * y, for the integer n nearest to x / y.
METAKERN_STD2(remainder)

/// @{ The function without "pi" in its name, with angles in half turns.
METAKERN_REAL(acospi, 1, std::acos(x) / pi<T>)
METAKERN_REAL(asinpi, 1, std::asin(x) / pi<T>)
METAKERN_REAL(atanpi, 1, std::atan(x) / pi<T>)
METAKERN_REAL(atan2pi, 2, std::atan2(x, y) / pi<T>)
METAKERN_REAL(cospi, 1, std::cos(std::fmod(x, 2) * pi<long double>))
METAKERN_REAL(sinpi, 1, std::sin(std::fmod(x, 2) * pi<long double>))
METAKERN_REAL(tanpi, 1, std::tan(std::fmod(x, 2) * pi<long double>))
/// @}

/// An angle in radians, as degrees.
METAKERN_REAL(degrees, 1, x * (180 / pi<T>))
/// An angle in degrees, as radians.
METAKERN_REAL(radians, 1, x * (pi<T> / 180))
/// 10 to the power of the operand.
METAKERN_REAL(exp10, 1, std::pow(T(10), x))
/// 1 over the square root.
METAKERN_REAL(rsqrt, 1, 1 / std::sqrt(x))
/// `powr(x, y)` is `pow(x, y)`, and requires x >= 0.
METAKERN_REAL(powr, 2, std::pow(x, y))
/// 1.0 or -1.0. A zero stays as it is, and NaN gives 0.
METAKERN_REAL(sign, 1, x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0)
/// `step(edge, x)` is 0.0 where x < edge, and 1.0 elsewhere.
METAKERN_REAL(step, 2, y < x ? 0 : 1)
/// Of two, the one of greater magnitude; failing that, their `fmax`.
METAKERN_REAL(maxmag, 2, std::fabs(x) > std::fabs(y) ? x : std::fabs(y) > std::fabs(x) ? y : std::fmax(x, y))
/// Of two, the one of lesser magnitude; failing that, their `fmin`.
METAKERN_REAL(minmag, 2, std::fabs(x) < std::fabs(y) ? x : std::fabs(y) < std::fabs(x) ? y : std::fmin(x, y))
/// `fma(x, y, z)` is x * y + z, rounded once.
METAKERN_REAL(fma, 3, std::fma(x, y, z))
/// `mad(x, y, z)` is x * y + z, where the device may trade accuracy for speed.
METAKERN_REAL(mad, 3, x * y + z)
/// `mix(x, y, t)` is x + (y - x) * t, and requires t in [0, 1].
METAKERN_REAL(mix, 3, x + (y - x) * z)
/// The binary exponent, as an int.
METAKERN_BUILTIN(ilogb, real_to_int, number, real_t, 1, std::ilogb(x))
/// `x` times 2 to the power of the integer `n`.
METAKERN_SCALED(ldexp, std::ldexp(x, int(n)))
/// `x` to the power of the integer `n`.
METAKERN_SCALED(pown, std::pow(x, int(n)))
/// The `n`th root of `x`, which may be negative if the integer `n` is odd.
METAKERN_SCALED(rootn, x < 0 && n % 2 != 0 ? -std::pow(-x, 1.0L / int(n)) : std::pow(x, 1.0L / int(n)))

/// The distance between two integers, in the unsigned form of their common type, so that it always fits.
METAKERN_BUILTIN(abs_diff, common, std::integral, std::common_type_t, 2, bits_of(T(x < y ? bits_of(y) - bits_of(x) : bits_of(x) - bits_of(y))))
/// The number of leading zero bits, in the integer's own width.
METAKERN_INTEGER(clz, 1, std::countl_zero(bits_of(x)))
/// The number of set bits, in the integer's own width.
METAKERN_INTEGER(popcount, 1, std::popcount(bits_of(x)))
/// `rotate(x, n)` turns the bits of x left by n, modulo the width of their common type.
METAKERN_INTEGER(rotate, 2, std::rotl(bits_of(x), int(bits_of(y) % (8 * sizeof(T)))))
/// The mean of two integers, rounded down, without overflow.
METAKERN_INTEGER(hadd, 2, (int128(x) + y) >> 1)
/// The mean of two integers, rounded up, without overflow.
METAKERN_INTEGER(rhadd, 2, (int128(x) + y + 1) >> 1)
/// The upper half of the double-width product of two integers, in their common type.
METAKERN_INTEGER(mul_hi, 2, uint128(x) * uint128(y) >> (8 * sizeof(T)))
/// `mad_hi(x, y, z)` is `mul_hi(x, y) + z`.
METAKERN_INTEGER(mad_hi, 3, (uint128(x) * uint128(y) >> (8 * sizeof(T))) + uint128(z))
/// The sum of two integers, clamped to their common type.
METAKERN_INTEGER(add_sat, 2, __builtin_add_overflow(x, y, &z)
                                 ? y > 0 ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min() : z)
/// The difference of two integers, clamped to their common type.
METAKERN_INTEGER(sub_sat, 2, __builtin_sub_overflow(x, y, &z)
                                 ? y > 0 ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max() : z)
// clang-format on

#undef METAKERN_BUILTIN
#undef METAKERN_REAL
#undef METAKERN_STD1
#undef METAKERN_STD2
#undef METAKERN_TEST
#undef METAKERN_INTEGER
#undef METAKERN_SCALED

    /// The magnitude, in the promoted type of `x`, as `std::abs` gives it.
    template <operand A>
    auto abs(const A& x) {
    return detail::apply<detail::abs_op>(x);
}

/// The smaller of two, or NaN if either is NaN. fmin() ignores a NaN.
template <operand A, operand B>
auto min(const A& a, const B& b) {
    return detail::apply<detail::extreme_op<false>>(a, b);
}

/// The larger of two, or NaN if either is NaN. fmax() ignores a NaN.
template <operand A, operand B>
auto max(const A& a, const B& b) {
    return detail::apply<detail::extreme_op<true>>(a, b);
}

/// `x` limited to [low, high]. NaN stays NaN.
template <operand A, operand Low, operand High>
auto clamp(const A& x, const Low& low, const High& high) {
    return metakern::min(metakern::max(x, low), high);
}

/// Rises smoothly from 0 at `low` to 1 at `high`. It is spelled out, since NVIDIA's has a float's precision
/// for doubles.
template <operand Low, operand High, operand A>
auto smoothstep(const Low& low, const High& high, const A& x) {
    const auto t = metakern::min(metakern::fdim(x, low) / (high - low), literal(1));
    return t * t * (literal(3) - literal(2) * t);
}

} // namespace metakern
