// Large elementwise kernels run as maps. A kernel with a set group runs as written, and so does the host's
// loop.

#include "support.hpp"

namespace {

/// Past the size from which each kernel here is widened, and not a multiple of any packet.
size_t large() {
    const mk::device on = mk::default_device();
    return scaled(on.type() == mk::device_type::cpu ? 2200003 : size_t{on.info().compute_units} * 300000 + 3);
}

/// Whether the launch has a kernel with the parameters of the map skeleton.
bool ran_as_map(const auto& launch) {
    const std::string source = mk::source_of(launch);
    return contains(source, "ulong chunk") || contains(source, "units_per_item") || contains(source, "tiles");
}

bool widens() {
    return std::getenv("METAKERN_CHECK") == nullptr && mk::default_device().info().platform != "Oclgrind";
}

/// Streams `text` over three arrays and two numbers, and compares the result with that of the text as
/// written.
void check_text(const std::string& text, bool is_widened) {
    INFO(text);
    static const std::vector<int> ints = random_values<int>(large(), 1);
    static const std::vector<uint8_t> bytes = random_values<uint8_t>(large(), 2);
    const mk::vector<int> a(ints);
    const mk::vector<uint8_t> b(bytes);
    std::array<mk::vector<int64_t>, 2> outputs{mk::vector<int64_t>(large(), 7),
                                               mk::vector<int64_t>(large(), 7)};
    mk::meta_kernel k("text");
    k.arg("a", a);
    k.arg("b", b);
    k.arg("n", int(large()));
    k.arg("gain", 0.25F);
    k.arg("out", outputs[0]);
    k << text;
    k.run(mk::grid(large()).group(1));
    k.arg("out", outputs[1]);
    CHECK(ran_as_map([&] { k.run(mk::grid(large())); }) == (is_widened && widens()));
    CHECK(outputs[0].to_host() == outputs[1].to_host());
}

} // namespace

TEST_SUITE_BEGIN("algorithms");

TEST_CASE_TEMPLATE("a large elementwise kernel runs as a map, over exactly its grid", T, uint8_t, int16_t,
                   float) {
    const size_t n = large();
    const std::vector<T> x = random_values<T>(n + 9, 1);
    std::vector<T> y = random_values<T>(n + 9, 2);
    std::vector<T> z(n + 9);
    const mk::vector<T> on_x(x);
    mk::vector<T> on_y(y);
    mk::vector<T> on_z(z);
    const mk::kernel<void(mk::span<const T>, mk::span<T>, mk::span<T>)> both(
        "both", [](auto a, auto b, auto c) {
            const auto i = mk::global_id();
            const auto old = b[i];
            c[i] = old + mk::cast<T>(i % 64U + mk::global_size() % 2U);
            b[i] += a[i];
        });
    CHECK(ran_as_map([&] { both(mk::grid(n).offset(3), mk::reversed(on_x), on_y, on_z.slice(1, n + 3)); }) ==
          widens());
    for (size_t i = 3; i < n + 3; ++i) {
        z[i + 1] = T(y[i] + T(i % 64 + n % 2));
        y[i] = T(y[i] + x[n + 8 - i]);
    }
    CHECK(on_y.to_host() == y);
    CHECK(on_z.to_host() == z);
}

TEST_CASE("tests of the id leave the ends of a grid to the kernel as written") {
    const size_t n = large();
    const std::vector<int> x = random_values<int>(n);
    const mk::kernel slope("slope", [](mk::span<const int> in, mk::val<int> scale, mk::span<int> out) {
        const auto i = mk::cast<int>(mk::global_id());
        mk::if_(i >= mk::cast<int>(in.size()), [] { mk::return_(); });
        const auto before = mk::select(i == 0, 0, in[i - 1]);
        mk::if_(i + 1U < in.size(), [&] { out[i] = (in[i + 1] - before) / scale; }).else_([&] {
            out[i] = mk::cast<int>(mk::global_size());
        });
    });
    std::vector<int> out(n + 100, -1);
    const mk::scalar<int> two = mk::max(mk::vector<int>{1, 2}, mk::on_device);
    CHECK(ran_as_map([&] { slope(mk::grid(n + 100), x, two, out); }) == widens());
    CHECK(out == tabulate(n + 100, [&](size_t i) {
              return i >= n ? -1 : i == n - 1 ? int(n + 100) : (x[i + 1] - (i == 0 ? 0 : x[i - 1])) / 2;
          }));
}

TEST_CASE("a grid of two dimensions has four edges") {
    const size_t cols = 1001;
    const size_t rows = 2 * large() / cols;
    const std::vector<uint8_t> x = random_values<uint8_t>(rows * cols);
    mk::vector<uint8_t> out(rows * cols);
    const mk::kernel blur(
        "blur", [](mk::span<const uint8_t> in, mk::span<uint8_t> to, mk::val<size_t> width) {
            const auto col = mk::global_id(0);
            const auto row = mk::global_id(1);
            const auto last = mk::global_size(1) - 1U;
            const auto i = row * width + col;
            const auto sides = mk::select(col >= 1U && col + 1U < width, in[i - 1] + in[i + 1], 9);
            to[(last - row) * width + col] = (sides + in[mk::min(row + 1U, last) * width + col] +
                                              mk::select(row > 0U, in[i - width], in[col])) /
                                             4;
        });
    CHECK(ran_as_map([&] { blur(mk::grid(cols, rows), mk::vector<uint8_t>(x), out, cols); }) == widens());
    CHECK(out.to_host() == tabulate(rows * cols, [&](size_t at) {
              const size_t row = rows - 1 - at / cols;
              const size_t i = row * cols + at % cols;
              const int sides = at % cols >= 1 && at % cols + 1 < cols ? x[i - 1] + x[i + 1] : 9;
              return uint8_t((sides + x[row + 1 < rows ? i + cols : i] + x[row > 0 ? i - cols : i]) / 4);
          }));
}

TEST_CASE("loops, tables and structs widen, and values build nothing") {
    const size_t n = large();
    const mk::vector<unsigned> table{3, 1, 4};
    mk::vector<mat2> out(n);
    const mk::kernel horner("horner", [&](mk::val<unsigned> shift, mk::span<mat2> to) {
        const auto i = mk::global_id();
        mk::var<unsigned> total = 0U;
        mk::for_(0, 3, [&](auto k) { total = total * mk::cast<unsigned>(i) + table[k]; });
        mk::if_(shift > 1U, [&] { total += shift; });
        to[i] = as_mat2(total + 0U);
    });
    CHECK(ran_as_map([&] { horner(mk::grid(n), 0U, out); }) == widens());
    const uint64_t before = kernels_made();
    horner(mk::grid(n), 5U, out);
    CHECK(kernels_made() == before);
    CHECK(out.to_host() == tabulate(n, [](size_t i) { return as_mat2(unsigned((3 * i + 1) * i + 9)); }));
}

TEST_CASE("a kernel that could tell the difference runs as written") {
    const size_t n = large();
    mk::vector<int> v(n);
    const auto check = [&](const auto& body, const auto& expected) {
        mk::fill(v, 1);
        const mk::kernel<void(mk::span<int>, mk::span<int>)> k("plain", body);
        CHECK_FALSE(ran_as_map([&] { k(mk::grid(n), v, v); }));
        CHECK(v.to_host() == tabulate(n, expected));
    };
    check([](auto a, auto b) { a[mk::global_id()] = 5, b[mk::global_id()] += a[mk::global_id()]; },
          [](size_t) { return 10; });
    const mk::function own_id("own_id", [] { return mk::cast<int>(mk::global_id()); });
    check([&](auto a, auto) { a[mk::global_id()] = own_id(); }, [](size_t i) { return int(i); });
    const mk::function<int()> text_id("text_id", "int text_id(void) { return get_global_id(0); }");
    check([&](auto a, auto) { a[mk::global_id()] = text_id(); }, [](size_t i) { return int(i); });
    check([](auto a, auto) { mk::if_(mk::global_id() % 2U == 0U, [&] { a[mk::global_id()] = 0; }); },
          [](size_t i) { return int(i % 2); });
    check([](auto a, auto) { mk::atomic_add(a[mk::global_id()], 2); }, [](size_t) { return 3; });
    // The index wraps, so that the last work-items write the first elements.
    check([&](auto a, auto) { a[(mk::global_id() + 9U) % n] = mk::cast<int>(mk::global_id()); },
          [&](size_t i) { return int((i + n - 9) % n); });
}

TEST_CASE("a kernel with more accesses than the device takes slices still runs") {
    constexpr int taps = 300;
    const mk::vector<int> in(mk::counting<int>(large() + taps) % 2);
    mk::vector<int> out(large());
    mk::kernel("window", [](mk::span<const int> from, mk::span<int> to) {
        mk::val<int> total = 0;
        for (int k = 0; k < taps; ++k)
            total = total + from[mk::global_id() + k];
        to[mk::global_id()] = total;
    })(mk::grid(out.size()), in, out);
    CHECK(mk::all_of(out == taps / 2));
}

TEST_CASE("a streamed swap runs as a map, with each hole read where it stands") {
    const size_t n = 2 * large() + 1;
    std::vector<int16_t> x = random_values<int16_t>(n);
    mk::vector<int16_t> v(x);
    mk::meta_kernel k("flip");
    const auto i = k.var<unsigned>("i");
    const auto element = v[i];
    k << k.decl<unsigned>("i") << " = get_global_id(0);\n"
      << k.decl<int16_t>("low") << " = " << element << "; // " << v[i + 1] << "\n"
      << i << " = " << k.arg("last", unsigned(n - 1)) << " - i;\n"
      << "const short high = " << element << ";\n"
      << element << " = low;\n"
      << v[mk::global_id()] << " = high;";
    CHECK(ran_as_map([&] { k.run(mk::grid(n / 2)); }) == widens());
    std::ranges::reverse(x);
    CHECK(v.to_host() == x);
}

TEST_CASE("widened text means what the driver takes it to mean") {
    const std::string id = "const int i = get_global_id(0);\r\n";
    for (const char* text :
         {"out[i] = a[i] / 7 - b[i] * 3 % 5 + (a[i] >> b[i]) ^ b[i] << 3 | 1 & ~b[i];",
          "out[i] = (a[i] < 5u) + 2 * (a[i] < 5) + 4 * (a[i] < 0xffffffff) + 8 * (-2147483648 < a[i]) + -1u "
          "+ 3UL;",
          "out[i] = b[i] > 9 && !(a[i] & 1) || a[i] == b[i] ? -b[i] : b[i] < 100 ? 4000000000u : -1;",
          "uchar x = a[i], y = x + b[i]; x += y; x >>= 1; bool odd = x & 3; out[i] -= (char)x * odd;",
          "unsigned char x = a[i]; unsigned y = -x; out[i] = max(y, 300u) + convert_uchar_sat(a[i] / "
          "999999);",
          "float x = b[i] * gain - 1e1f; out[i] = clamp(floor(fabs(x)), .5f, 40.f) * 2 + /* 3 * */ 1.5;",
          "if (i < 1 || i >= n - 1) return; else { long d = a[i + 1]; d -= a[i - 1]; out[i] = d; }",
          "size_t k = i; int back = -3; if (k + back < n - 5) out[k] = a[k + back]; else out[k] = (k - 9) / "
          "2;",
          "if (i > 4) out[n - 1 - i] = a[min(i + 2, n - 1)] + a[0]; else out[n - 1 - i] = i;"})
        check_text(id + text, true);
    for (const char* text :
         {"int x = 1; if (b[i] > 9) x = 2; out[i] = x;", "out[i] = 010 + a[i];",
          "int x = a[i]; out[i] = ++x;", "out[i] = 1; // \\\nout[i] = 2;\n", "#define a b\nout[i] = a[i];",
          "out[i] = get_global_size(0);", "{ int i = 3; out[get_global_id(0)] = i; }"})
        check_text(id + text, false);
}

TEST_CASE("a mistake in a text is the driver's to report, at any size") {
    mk::vector<int> v(large());
    for (const char* text : {"const int x = 1; x = 2; v[i] = x;", "v[i] = 1", "v[i] = 1.5f % 2;", "v[i] = y;",
                             "{ int y = 1; } v[i] = y;", "v[i] = 1; /*", "v[i] + 1 = 2;", "(v[i] + 0) = 2;",
                             "v[i] = min(1, 2u);"}) {
        INFO(text);
        mk::meta_kernel k("wrong");
        k.arg("v", v);
        k << "size_t i = get_global_id(0);\n" << text;
        check_error([&] { k.run(mk::grid(v.size())); }, {"wrong"});
    }
    CHECK(mk::all_of(v == 0));
}

TEST_SUITE_END();
