#include "support.hpp"

namespace geo {
struct particle {
    mk::float3 position;
    padded inner;
    bool local; // a keyword of OpenCL C
};
} // namespace geo
METAKERN_STRUCT(geo::particle, position, inner, local)

TEST_SUITE_BEGIN("language");

TEST_CASE("a grid runs exactly its work-items, with one build for all sizes") {
    const mk::kernel mark("mark", [](mk::span<size_t> out) { out[mk::global_id()] += mk::global_size(); });
    const uint64_t before = kernels_made();
    for (const size_t n : {0, 1, 255, 257, 1009}) {
        mk::vector<size_t> out(1200);
        mark(mk::grid(n).offset(3), out);
        mark(mk::default_queue(), mk::grid(n).offset(3).group(group_of(64)), out);
        CHECK(out.to_host() == tabulate(1200, [&](size_t i) { return i >= 3 && i < n + 3 ? 2 * n : 0; }));
    }
    CHECK(kernels_made() - before == 1);
}

TEST_CASE("grids have up to three dimensions") {
    mk::vector<size_t> out(5 * 7 * 3);
    mk::kernel("place", [](mk::span<size_t> to) {
        const auto i = (mk::global_id(2) * 7 + mk::global_id(1)) * 5 + mk::global_id(0);
        to[i] += i;
    })(mk::grid(5, 7, 3), out);
    CHECK(out.to_host() == sequence<size_t>(105));
}

TEST_CASE("a group that does not fit throws where the kernel cannot be padded") {
    mk::vector<int> out(100);
    const mk::kernel waits("waits", [](mk::span<int> to) {
        mk::barrier();
        to[mk::global_id()] = 1;
    });
    if (group_of(64) == 64)
        check_error([&] { waits(mk::grid(100).group(64), out); }, {"64", "100", "do not divide"});
    check_error([&] { waits(mk::grid(100).group(0), out); }, {"groups of 0"});
    check_error([&] { waits(mk::grid(1U << 20U).group(1U << 20U), out); }, {"1048576"});
    CHECK(out.to_host() == std::vector<int>(100));
    waits(mk::grid(100), out);
    CHECK(out.to_host() == std::vector<int>(100, 1));
}

TEST_CASE("one vector may be passed for two spans, in any pattern") {
    const mk::kernel chain("chain", [](mk::span<int> a, mk::span<int> b, mk::span<const int> c) {
        a[0] += 1;
        b[0] *= 10;
        a[1] = c[0];
    });
    mk::vector<int> x{1, 0};
    mk::vector<int> y{5, 0};
    chain(mk::grid(1), x, y, x);
    CHECK(x.to_host() == std::vector{2, 2});
    chain(mk::grid(1), x, y, y);
    CHECK(x.to_host() == std::vector{3, 500});
}

TEST_CASE("a value read keeps what it read") {
    mk::vector<int> v{1, 2, 0, 0, 0, 0};
    mk::kernel("keep", [](mk::span<int> a) {
        auto first = a[0];
        mk::var<int> counter = 5;
        const auto before = counter + 1;
        a[0] = a[1];
        counter = 50;
        a[1] = mk::select(a[1] > 0, first, 0);
        a[2] = before + counter;
        const auto outside = a[3];
        mk::var<int> end = 3;
        mk::for_(0, end, [&](auto) {
            a[3] += outside + 1;
            end = 100;
        });
        mk::var<int> other = 7;
        std::swap(counter, other);
        a[4] = counter;
        a[5] = other;
    })(mk::grid(1), v);
    CHECK(v.to_host() == std::vector{2, 1, 56, 3, 7, 50});
}

TEST_CASE("loops count down, skip, break and return") {
    mk::vector<int> out(4);
    mk::kernel("loops", [](mk::span<int> to) {
        const auto digits = mk::private_array<int>(5);
        mk::for_(0U, digits.size(), [&](auto i) { digits[i] = i + 1; });
        mk::for_(4, -1, -1, [&](auto i) {
            mk::if_(i == 3, [] { mk::continue_(); });
            mk::if_(i == 0, [] { mk::break_(); });
            to[0] = to[0] * 10 + digits[i];
        });
        mk::var<uint8_t> wraps = 250;
        wraps += 10;
        wraps *= 1.5;
        to[1] = wraps;
        to[2] = mk::select(
            to[3] != 0, [&] { return 1 / to[3]; }, [] { return -1; });
        mk::return_();
        to[3] = 9;
    })(mk::grid(1), out);
    CHECK(out.to_host() == std::vector{532, 6, -1, 0});
    CHECK(mk::select(
              false, []() -> int { throw 0; }, 2) == 2);
}

TEST_CASE("nested structs are elements, arguments and variables") {
    const geo::particle start{{1, 2, 3}, {4, 5.5, 6}, true};
    mk::vector<geo::particle> v{start, start};
    mk::kernel("move", [](mk::span<geo::particle> all, mk::val<geo::particle> by) {
        mk::var<geo::particle> p = all[0];
        p.position += by.position * 2.0F;
        p.inner.weight = p.position.z + by.inner.tag;
        p.local = !p.local;
        all[0] = p;
        all[1].inner.count += by.local;
        all[1].position.y = -1;
    })(mk::grid(1), v, start);
    const auto moved = v.to_host();
    CHECK(mk::all(moved[0].position == mk::float3{3, 6, 9}));
    CHECK(moved[0].inner == padded{4, 13, 6});
    CHECK(!moved[0].local);
    CHECK(mk::all(moved[1].position == mk::float3{1, -1, 3}));
    CHECK(moved[1].inner.count == 7);
}

TEST_CASE("vecs swizzle, compare and convert as on the host") {
    const auto f = [](auto v) {
        const auto bytes = mk::saturate_cast<uint8_t>(v * 100);
        const auto picked = mk::select(v > 0.0, mk::swizzle<3, 2, 1, 0>(v), -v);
        const auto geometry = mk::dot(v, v) +
                              mk::length(mk::cross(mk::swizzle<0, 1, 2>(v), mk::float3{1, 0, 0})) +
                              mk::distance(v, mk::normalize(v));
        return mk::make<mk::float8>(picked + (v < 1.0F) + (bytes + bytes), mk::swizzle<0, 0>(v), geometry,
                                    mk::any(v > 3) + 2 * mk::all(v != 0));
    };
    const std::vector<mk::float4> host{{1, -2, 3.5F, 0}, {0.25F, 0.5F, -1, 2}};
    const auto given = mk::map(mk::vector(host), f).to_host();
    for (unsigned k = 0; k < 16; ++k)
        CHECK(given[k / 8][k % 8] == doctest::Approx(f(host[k / 8])[k % 8]));

    mk::vector<mk::int4> v{{1, 2, 3, 4}};
    mk::kernel("lanes", [](mk::span<mk::int4> x) { mk::swizzle<3, 0>(x[0]) = mk::swizzle<1, 2>(x[0]) << 4; })(
        mk::grid(1), v);
    CHECK(mk::all(v.at(0) == mk::int4{48, 2, 3, 32}));
}

TEST_CASE("atomics update global and local memory") {
    mk::vector<int> ints{0, 0, 1000, 0, -1, 0, 0, 0};
    mk::vector<uint64_t> longs{0, 0};
    mk::vector<float> floats{0, 0, 0};
    mk::vector<double> doubles{0, 0};
    mk::kernel("update", [](mk::span<int> i, mk::span<uint64_t> l, mk::span<float> f, mk::span<double> d,
                            mk::local_span<float> shared) {
        const mk::val<int> id = mk::global_id();
        mk::atomic_add(i[0], id);
        mk::atomic_sub(i[1], 1);
        mk::atomic_min(i[2], id + 5);
        mk::atomic_or(i[3], 1 << id % 4);
        mk::atomic_and(i[4], ~(1 << id % 4));
        mk::if_(mk::atomic_compare_exchange(i[5], 0, 9) == 0, [&] { mk::atomic_xor(i[6], 3); });
        mk::atomic_exchange(i[7], 4);
        mk::atomic_add(l[0], uint64_t{1} << 40U);
        mk::atomic_max(l[1], id);
        mk::atomic_add(d[0], 0.5);
        mk::atomic_exchange(d[1], 1.5);
        mk::atomic_exchange(f[2], 2.5);
        mk::atomic_sub(f[0], 0.25);
        mk::if_(mk::local_id() == 0, [&] { shared[shared.size() - 1] = 0; });
        mk::barrier();
        mk::atomic_add(shared[2], 1);
        mk::barrier();
        mk::if_(mk::local_id() == 0, [&] { mk::atomic_add(f[1], shared[2]); });
    })(mk::grid(512), ints, longs, floats, doubles, mk::local_memory<float>(3));
    CHECK(ints.to_host() == std::vector{130816, -512, 5, 15, -16, 9, 3, 4});
    CHECK(longs.to_host() == std::vector<uint64_t>{uint64_t{1} << 49U, 511});
    CHECK(floats.to_host() == std::vector{-128.0F, 512.0F, 2.5F});
    CHECK(doubles.to_host() == std::vector{256.0, 1.5});
}

TEST_CASE("group reduce and scan keep the order of the work-items") {
    const mk::kernel fold("fold", [](mk::span<const uint32_t> in, mk::span<mat2> out) {
        const auto i = mk::group_id() * mk::local_size(0) * mk::local_size(1) + mk::local_linear_id();
        out[3 * i] = mk::group_reduce(as_mat2(in[i]), times);
        out[3 * i + 1] = mk::group_inclusive_scan(as_mat2(in[i]), times);
        out[3 * i + 2] = mk::group_exclusive_scan(as_mat2(in[i]), mat2{1, 2, 3, 7}, times);
    });
    for (const auto& [width, height] : {std::pair<size_t, size_t>{1, 1}, {37, 1}, {96, 1}, {8, 8}}) {
        const size_t group = width * height;
        if (group_of(group) < group)
            continue;
        CAPTURE(group);
        const auto host = random_values<uint32_t>(2 * group);
        std::vector<mat2> expected(6 * group);
        for (size_t first = 0; first < host.size(); first += group) {
            mat2 prefix{1, 0, 0, 1};
            for (size_t i = first; i < first + group; ++i) {
                expected[3 * i + 2] = times(mat2{1, 2, 3, 7}, prefix);
                expected[3 * i + 1] = prefix = times(prefix, as_mat2(host[i]));
            }
            for (size_t i = first; i < first + group; ++i)
                expected[3 * i] = prefix;
        }
        mk::vector<mat2> out(expected.size());
        fold(height == 1 ? mk::grid(2 * width).group(width)
                         : mk::grid(2 * width, height).group(width, height),
             mk::vector(host), out);
        CHECK(out.to_host() == expected);
    }
}

TEST_CASE("functions call each other, print once, and serve both builders") {
    const mk::function square("square", [](mk::val<int> x) { return x * x; });
    const mk::function<int(int)> cube("cube", "int cube(int x) { return x * square(x); }", {square});
    const mk::function total("total", {"values"}, [&](mk::span<const int> values) {
        mk::var<int> sum = 0;
        mk::for_(0U, values.size(), [&](auto i) { sum += cube(values[i]) + square(values[i]); });
        return sum;
    });
    const mk::function<void(mk::span<int>, int)> put("put", [](auto to, auto x) { to[0] = x; });
    const mk::vector<int> in{1, 2, 3};
    mk::vector<int> out(2);

    const mk::kernel typed("typed",
                           [&](mk::span<const int> x, mk::span<int> y) { put(y, total(x) + square(2)); });
    typed(mk::grid(1), in, out);
    CHECK(out.at(0) == 54);
    CHECK(occurrences(typed.source(), "int square(") == 1);
    typed(mk::grid(1), in * 2, mk::reversed(out));
    CHECK(out.at(1) == 348);

    mk::meta_kernel k("streamed");
    k << out[0] << " = " << cube << "(2) + " << square(k.arg("x", 3)) << ";\n";
    k.run(mk::grid(1));
    CHECK(out.at(0) == 17);

    const mk::vector<int> many(sequence<int>(40));
    CHECK(mk::map(many, [&](auto x) { return cube(x) - square(x); }).to_host() ==
          tabulate(40, [](size_t i) { return int(i * i * i - i * i); }));
}

TEST_CASE("a captured matrix takes a row and a column") {
    const mk::matrix<int> in(2, 3, {1, 2, 3, 4, 5, 6});
    mk::matrix<int> out(3, 2);
    mk::kernel("turn", [&] {
        out(mk::global_id(0), mk::global_id(1)) = in(mk::global_id(1), mk::global_id(0)) + in(0, 0);
    })(mk::grid(3, 2));
    CHECK(out.to_host() == std::vector{2, 5, 3, 6, 4, 7});
    check_error([] { mk::kernel("past", [] { mk::private_array<int>(2)[5] = 1; }); },
                {"index 5", "2 elements"});
}

TEST_CASE("a kernel and a function may capture vectors") {
    const mk::vector<int> table{10, 20, 30};
    const mk::function look("look", [&](mk::val<int> i) { return table[i]; });
    mk::vector<int> out(3);
    mk::kernel("dot", [&] { out[mk::global_id()] = look(2 - mk::global_id()) + table[0]; })(mk::grid(3));
    CHECK(out.to_host() == std::vector{40, 30, 20});
}

TEST_CASE("a load stays inside its guard, also when used twice, unless a store lies between") {
    const auto source = [](bool stores) {
        return mk::kernel("guarded", {"a", "out", "i"},
                          [&](mk::span<int> a, mk::span<int> out, mk::val<size_t> i) {
                              const auto x = a[i];
                              if (stores)
                                  a[0] = 0;
                              out[0] = i < a.size() && x * x > 4;
                          })
            .source();
    };
    CHECK(source(false).find("a[i]") > source(false).find("i < a_size"));
    CHECK(occurrences(source(false), "a[i]") == 1);
    CHECK(source(true).find("a[i]") < source(true).find("a[0] = 0"));
}

TEST_CASE("a long chain builds") {
    mk::vector<uint32_t> v{1};
    const auto chain = [](auto x) {
        for (int k = 0; k < 2000; ++k)
            x = (x + 1U) * 3U;
        return x;
    };
    mk::kernel("chain", [&](mk::span<uint32_t> x) { x[0] = chain(mk::val(x[0])); })(mk::grid(1), v);
    CHECK(v.at(0) == chain(1U));
}

TEST_CASE("group calls take a typed standard functor") {
    mk::vector<int> out(2);
    mk::kernel("typed_plus", [](mk::span<int> to) {
        const mk::val<int> total = mk::group_reduce(mk::val<int>(5), std::plus<int>{});
        to[mk::global_id()] = mk::group_exclusive_scan(total, 3, std::plus<int>{});
    })(mk::grid(2).group(group_of(2)), out);
    CHECK(out.to_host() == std::vector{3, group_of(2) == 2 ? 13 : 3});
}

TEST_SUITE_END();
