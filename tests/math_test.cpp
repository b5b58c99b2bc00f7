// Each built-in function on the device, beside the same call on the host.

#include "support.hpp"

namespace {

/// The results of `functions(emit, x, y)`, which calls `emit(name, value)` for each, as one row of T for
/// each. One kernel computes them, as written, on scalars or vecs.
template <class Lanes, class T, class Functions>
std::vector<T> on_device(const std::vector<T>& x, const std::vector<T>& y, const Functions& functions) {
    constexpr size_t lanes = mk::type_of<Lanes>().lanes();
    size_t rows = 0;
    functions([&](const char* /*name*/, auto /*value*/) { ++rows; }, x[0], y[0]);
    const auto packed = [](const std::vector<T>& values) {
        std::vector<Lanes> grouped(values.size() / lanes);
        std::memcpy(grouped.data(), values.data(), values.size() * sizeof(T));
        return mk::vector<Lanes>(grouped);
    };
    mk::vector<Lanes> out(rows * x.size() / lanes);
    mk::kernel("functions", [&](mk::span<const Lanes> a, mk::span<const Lanes> b, mk::span<Lanes> to) {
        const auto i = mk::global_id();
        size_t row = 0;
        functions([&](const char* /*name*/, auto value) { to[row++ * a.size() + i] = value; }, a[i], b[i]);
    })(mk::grid(x.size() / lanes).group(1), packed(x), packed(y), out);
    std::vector<T> given(rows * x.size());
    std::memcpy(given.data(), out.to_host().data(), given.size() * sizeof(T));
    return given;
}

/// Compares `given` with `expected(index, the host's value)`.
template <class T, class Functions, class Expected>
void compare(const std::vector<T>& given, const std::vector<T>& x, const std::vector<T>& y,
             const Functions& functions, double tolerance, const Expected& expected) {
    for (size_t i = 0; i < x.size(); ++i) {
        size_t row = 0;
        functions(
            [&](const char* name, auto on_host) {
                const size_t at = row++ * x.size() + i;
                const T value = expected(at, T(on_host));
                const bool close = tolerance > 0 && std::abs(double(given[at]) - double(value)) <=
                                                        tolerance * (1 + std::abs(double(value)));
                const bool both_nan = std::isnan(double(given[at])) && std::isnan(double(value));
                CHECK_MESSAGE((given[at] == value || close || both_nan), std::string(name), "(", +x[i], ", ",
                              +y[i], ") gave ", +given[at], " and not ", +value);
            },
            x[i], y[i]);
    }
}

template <class T, class Functions>
void check_functions(const std::vector<T>& x, const std::vector<T>& y, const Functions& functions,
                     double tolerance) {
    const auto from_host = [](size_t /*at*/, T value) { return value; };
    compare(on_device<T>(x, y, functions), x, y, functions, tolerance, from_host);
    compare(on_device<mk::vec<T, 4>>(x, y, functions), x, y, functions, tolerance, from_host);
}

/// Small and ordinary values, with one in five at an extreme.
template <class T>
std::vector<T> with_extremes(unsigned seed) {
    using limits = std::numeric_limits<T>;
    const std::array<T, 9> extremes{
        0, 1, -2, 9e6, -1e20F, limits::infinity(), -limits::infinity(), limits::quiet_NaN(), limits::min()};
    std::vector<T> values = random_values<T>(512, seed);
    std::mt19937 engine(seed + 10);
    for (T& x : values)
        x = engine() % 5 == 0 ? extremes[engine() % extremes.size()] : engine() % 4 == 0 ? x / 4096 : x;
    return values;
}

} // namespace

#define EMIT(call) emit(#call, mk::call)

TEST_SUITE_BEGIN("language");

TEST_CASE_TEMPLATE("maths functions agree with the host", T, float, double) {
    const auto functions = [](const auto& emit, auto x, auto y) {
        // clang-format off
        EMIT(abs(x)); EMIT(acos(x)); EMIT(acosh(x)); EMIT(acospi(x)); EMIT(asin(x)); EMIT(asinh(x)); EMIT(asinpi(x));
        EMIT(atan(x)); EMIT(atan2(x, y)); EMIT(atan2pi(x, y)); EMIT(atanh(x)); EMIT(atanpi(x)); EMIT(cbrt(x));
        EMIT(ceil(x)); EMIT(clamp(x, -1, 1)); EMIT(copysign(x, y)); EMIT(cos(x)); EMIT(cosh(x)); EMIT(cospi(x));
        EMIT(degrees(x)); EMIT(erf(x)); EMIT(erfc(x)); EMIT(exp(x)); EMIT(exp10(x)); EMIT(exp2(x)); EMIT(expm1(x));
        EMIT(fabs(x)); EMIT(fdim(x, y)); EMIT(floor(x)); EMIT(fma(x, y, x)); EMIT(fmax(x, y)); EMIT(fmin(x, y));
        EMIT(fmod(x, y)); EMIT(hypot(x, y)); EMIT(ilogb(x)); EMIT(isfinite(x / (y - y))); EMIT(isinf(x / (y - y)));
        EMIT(isnan(mk::sqrt(x))); EMIT(isnormal(x)); EMIT(ldexp(x, 3)); EMIT(lgamma(x * x)); EMIT(log(x));
        EMIT(log10(x)); EMIT(log1p(x)); EMIT(log2(x)); EMIT(logb(x)); EMIT(mad(x, y, y)); EMIT(max(x, mk::sqrt(y)));
        EMIT(maxmag(x, y)); EMIT(min(mk::sqrt(x), y)); EMIT(minmag(x, y)); EMIT(mix(x, y, 0.25F));
        EMIT(nextafter(x, y)); EMIT(pow(x, y)); EMIT(pown(x, 3)); EMIT(powr(x * x, y)); EMIT(radians(x));
        EMIT(remainder(x, y)); EMIT(rint(x)); EMIT(rootn(x, 3)); EMIT(round(x)); EMIT(rsqrt(x)); EMIT(sign(x));
        EMIT(signbit(x)); EMIT(sin(x)); EMIT(sinh(x)); EMIT(sinpi(x)); EMIT(smoothstep(-1.0F, 2.0F, x)); EMIT(sqrt(x));
        EMIT(step(x, y)); EMIT(tan(x)); EMIT(tanh(x)); EMIT(tanpi(x / 16)); EMIT(tgamma(x * x)); EMIT(trunc(x));
        EMIT(saturate_cast<int8_t>(x * 100));
        // clang-format on
    };
    const double tolerance = sizeof(T) == 4 ? 2e-5 : 1e-12;
    check_functions(random_values<T>(32, 1), random_values<T>(32, 2), functions, tolerance);

    // No lane may depend on its neighbours.
    const std::vector<T> x = with_extremes<T>(3);
    const std::vector<T> y = with_extremes<T>(4);
    const std::vector<T> alone = on_device<T>(x, y, functions);
    compare(on_device<mk::vec<T, 16>>(x, y, functions), x, y, functions, tolerance,
            [&](size_t at, T /*on_host*/) { return alone[at]; });
}

TEST_CASE_TEMPLATE("integer functions agree with the host", T, int8_t, uint16_t, int32_t, uint64_t) {
    const auto functions = [](const auto& emit, auto x, auto y) {
        // clang-format off
        EMIT(abs(x)); EMIT(abs_diff(x, y)); EMIT(add_sat(x, y)); EMIT(clz(x)); EMIT(hadd(x, y)); EMIT(mad_hi(x, y, x));
        EMIT(max(x, y)); EMIT(min(mk::select(x < y, x, y), y)); EMIT(mul_hi(x, y)); EMIT(popcount(x));
        EMIT(rhadd(x, y)); EMIT(rotate(x, y)); EMIT(sub_sat(x, y)); EMIT(saturate_cast<uint8_t>(x));
        EMIT(bit_cast<std::make_unsigned_t<T>>(x) / 3);
        // clang-format on
    };
    auto x = random_values<T>(32, 1);
    x[1] = std::numeric_limits<T>::max();
    x[2] = 0;
    check_functions(x, random_values<T>(32, 2), functions, 0);
}

TEST_CASE("a large angle or a zero does not spoil the elements beside it") {
    mk::vector<float> angles(64, 1e-3F);
    mk::fill(angles.slice(1, 1), 9e6F);
    const std::vector<float> sines = mk::sin(angles).to_host();
    CHECK(sines[0] == doctest::Approx(std::sin(1e-3)).epsilon(1e-7));
    CHECK(sines[1] == doctest::Approx(std::sin(9e6)).epsilon(1e-6));
    mk::vector<double> bases(64, 1.9);
    mk::fill(bases.slice(2, 1), 0.0);
    CHECK(mk::sum(mk::pow(bases, 0.1)) == doctest::Approx(63 * std::pow(1.9, 0.1)).epsilon(1e-13));
}

TEST_CASE("a negation survives nested min and max") {
    const mk::vector<int> x(100, 25213);
    const mk::vector<int> y(100, 1);
    const mk::vector<int> z(100, -12);
    CHECK(mk::sum(mk::min(y, mk::min(z, -x))) == -2521300);
    CHECK(mk::sum(mk::max(y, mk::max(-x, -z))) == 1200);
    mk::vector<int> out(3);
    mk::program(
        R"(kernel void k(global const int* x, global const int* y, global const int* z, global int* out) {
        out[0] = min(y[0], min(z[0], -x[0]));
        out[1] = min(y[1], min(z[1], 0 - x[1]));
        out[2] = min(y[2], min(z[2], x[2] * -1));
    })")
        .kernel("k")(mk::grid(1), x, y, z, out);
    CHECK(out.to_host() == std::vector(3, -25213));
}

TEST_CASE_TEMPLATE("floats convert to integers, and saturate", T, int8_t, uint8_t, int16_t, uint16_t, int32_t,
                   uint32_t, int64_t, uint64_t) {
    const std::vector<float> host{0.5F, 1.5F,  100.9F, -3.7F,     300,      -300,
                                  1e5F, -1e5F, 1e20F,  -infinity, nan_value};
    const auto expected = tabulate(host.size(), [&](size_t i) {
        return std::isnan(host[i]) ? T(0)
                                   : T(std::clamp<long double>(host[i], std::numeric_limits<T>::min(),
                                                               std::numeric_limits<T>::max()));
    });
    const mk::vector<float> x(host);
    CHECK(mk::vector<T>(mk::saturate_cast<T>(x)).to_host() == expected);
    CHECK(mk::vector<T>(mk::saturate_cast<T>(mk::cast<double>(x))).to_host() == expected);
    CHECK(mk::vector<T>(mk::cast<T>(x.slice(0, 3))).to_host() == std::vector<T>{0, 1, 100});
}

TEST_CASE("the distance between two integers always fits") {
    CHECK(mk::abs_diff(INT32_MAX, -2) == 2147483649U);
    CHECK(mk::sum(mk::abs_diff(mk::vector<int>(40, INT32_MAX), -2)) == 40 * 2147483649UL);
}

TEST_CASE("functions that the host and the device share have their defined values") {
    const mk::vector<float> x{-3, 0.5F, 1.25F, 7, infinity};
    CHECK(mk::clamp(x, -1, 1).to_host() == std::vector{-1.0F, 0.5F, 1.0F, 1.0F, 1.0F});
    CHECK(mk::isfinite(x).to_host() == std::vector{true, true, true, true, false});
    CHECK(mk::nextafter(x, 1.0F).at(1) == 0.5F + 0x1p-24F);
    const std::vector<float> smooth = mk::smoothstep(-1.0F, 2.0F, x).to_host();
    const std::array expected{0.0F, 0.5F, 27.0F / 32, 1.0F, 1.0F};
    for (size_t i = 0; i < expected.size(); ++i)
        CHECK(smooth[i] == doctest::Approx(expected[i]).epsilon(1e-6));
}

TEST_CASE("a range of numbers is cast to vecs as a number is") {
    const mk::vector<mk::float4> wide = mk::cast<mk::float4>(mk::vector<int>{2, 5});
    static_assert(
        std::is_same_v<mk::element_t<decltype(mk::cast<mk::float4>(mk::vector<int>()))>, mk::float4>);
    CHECK(wide.at(1).x == 5);
    CHECK(wide.at(1).w == 5);
}

TEST_SUITE_END();
