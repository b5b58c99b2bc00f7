#include "support.hpp"

#include <locale>

namespace {

/// Sends the values as literals and as arguments of a typed kernel, as streamed numbers, and as a program's
/// defines.
template <class T>
void check_round_trip(const std::vector<T>& values) {
    const size_t n = values.size();
    mk::vector<T> out(4 * n);
    mk::kernel("literals", [&](mk::span<T> to) {
        for (size_t i = 0; i < n; ++i) {
            to[i] = values[i];
            to[n + i] = mk::argument(values[i]);
        }
    })(mk::grid(1), out);
    mk::meta_kernel k("streamed");
    k.arg("to", out);
    mk::defines macros;
    std::string text = "kernel void defined(global T* to) {";
    for (size_t i = 0; i < n; ++i) {
        k << "to[" << 2 * n + i << "] = " << values[i] << ";\n";
        macros.value("C" + std::to_string(i), values[i]);
        text += "to[" + std::to_string(3 * n + i) + "] = C" + std::to_string(i) + ";";
    }
    k.run(mk::grid(1));
    mk::program(text + "}", macros.type<T>("T")).kernel("defined")(mk::grid(1), out);
    const std::vector<T> back = out.to_host();
    for (size_t i = 0; i < back.size(); ++i) {
        CAPTURE(i);
        CHECK((std::memcmp(&back[i], &values[i % n], sizeof(T)) == 0 ||
               (std::isnan(back[i]) && std::isnan(values[i % n])))); // NOLINT
    }
}

struct continental : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
    [[nodiscard]] char do_thousands_sep() const override { return '.'; }
    [[nodiscard]] std::string do_grouping() const override { return "\3"; }
};

} // namespace

TEST_SUITE_BEGIN("language");

TEST_CASE("constants reach the device bit for bit") {
    check_round_trip<float>({16777215.0F, std::bit_cast<float>(0x3F800001), -0.0F, 1e-42F, nan_value,
                             infinity, -infinity, 3.4028235e38F, 1e10F});
    check_round_trip<double>({std::bit_cast<double>(0x3FD3333333333334), -0.0, 5e-324, std::nan(""), HUGE_VAL,
                              -HUGE_VAL, 1e300, 100});
    check_round_trip<int64_t>({INT64_MIN, INT64_MAX, -1, INT32_MIN});
    check_round_trip<uint64_t>({UINT64_MAX, 0});
    check_round_trip<int8_t>({65, -128});
}

TEST_CASE("the locale changes neither results nor source") {
    const auto run = [] {
        mk::vector<float> out(2);
        const mk::kernel k("local_numbers", [](mk::val<int> two, mk::span<float> to) {
            to[0] = two * 1.5F;
            mk::raw() << to[1] << " = " << two << " + " << 1234 << ";";
        });
        k(mk::grid(1), 2, out);
        CHECK(out.to_host() == std::vector{3.0F, 1236.0F});
        return k.source();
    };
    const std::locale before = std::locale::global(std::locale(std::locale::classic(), new continental));
    const std::string source = run();
    std::locale::global(before);
    CHECK(source == run());
}

TEST_SUITE_END();
