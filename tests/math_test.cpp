// Each built-in function on the device, beside the same call on the host.

#include "support.hpp"

namespace {

/// `functions(emit, x, y)` calls `emit(name, value)` for each result.
template <class T, class Functions>
void check_functions(const std::vector<T>& x, const std::vector<T>& y, const Functions& functions,
                     double tolerance) {
    std::vector<std::string> names;
    functions([&](const char* name, auto /*value*/) { names.emplace_back(name); }, x[0], y[0]);
    // Results go out as T, in one kernel for scalars and one for vectors.
    const auto run = [&]<class Lanes>(Lanes /*tag*/) {
        constexpr size_t lanes = mk::type_of<Lanes>().lanes();
        const auto packed = [](const std::vector<T>& values) {
            std::vector<Lanes> grouped(values.size() / lanes);
            std::memcpy(grouped.data(), values.data(), values.size() * sizeof(T));
            return mk::vector<Lanes>(grouped);
        };
        mk::vector<Lanes> out(names.size() * x.size() / lanes);
        mk::kernel("functions", [&](mk::span<const Lanes> a, mk::span<const Lanes> b, mk::span<Lanes> to) {
            const auto i = mk::global_id();
            size_t row = 0;
            functions([&](const char* /*name*/, auto value) { to[row++ * a.size() + i] = value; }, a[i],
                      b[i]);
        })(mk::grid(x.size() / lanes), packed(x), packed(y), out);
        std::vector<T> given(names.size() * x.size());
        std::memcpy(given.data(), out.to_host().data(), given.size() * sizeof(T));
        for (size_t i = 0; i < x.size(); ++i) {
            size_t row = 0;
            functions(
                [&](const char* name, auto value) {
                    const T device = given[row++ * x.size() + i];
                    const bool close = tolerance > 0 && std::abs(double(device) - double(value)) <=
                                                            tolerance * (1 + std::abs(double(value)));
                    const bool both_nan = std::isnan(double(device)) && std::isnan(double(value));
                    CHECK_MESSAGE((device == T(value) || close || both_nan), std::string(name), "(", +x[i],
                                  ", ", +y[i], ") gave ", +device, " and not ", +T(value));
                },
                x[i], y[i]);
        }
    };
    run(T{});
    run(mk::vec<T, 4>{});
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
    check_functions(random_values<T>(32, 1), random_values<T>(32, 2), functions,
                    sizeof(T) == 4 ? 2e-5 : 1e-12);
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
