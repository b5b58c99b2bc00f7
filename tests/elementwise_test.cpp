#include "support.hpp"

TEST_SUITE_BEGIN("algorithms");

TEST_CASE_TEMPLATE("add, reverse, fill and iota work at any size and offset", T, int8_t, uint16_t, int32_t,
                   uint64_t, float, double) {
    for (const size_t n : {0, 1, 2, 3, 113, 255, 257, 1023, 1025, 65537}) {
        for (const size_t offset : {0, 5}) {
            CAPTURE(n);
            CAPTURE(offset);
            const auto x = random_values<T>(n + 9, 1);
            const auto y = random_values<T>(n + 9, 2);
            auto expected = random_values<T>(n + 9, 3);
            const mk::vector<T> a(x);
            const mk::vector<T> b(y);
            mk::vector<T> whole(expected);
            auto out = whole.slice(offset, n);
            const auto first = expected.begin() + std::ptrdiff_t(offset);

            mk::add(a.slice(offset, n), b.slice(0, n), out);
            mk::reverse(out);
            for (size_t i = 0; i < n; ++i)
                expected[offset + n - 1 - i] = T(x[offset + i] + y[i]);
            REQUIRE(whole.to_host() == expected);

            mk::iota(out, 3);
            mk::fill(out.slice(0, n / 2), 7);
            std::generate_n(first, n,
                            [i = size_t{0}, n]() mutable { return ++i <= n / 2 ? T(7) : T(2 + i); });
            REQUIRE(whole.to_host() == expected);
        }
    }
}

TEST_CASE("outputs beyond the cache are written whole, at a misaligned start") {
    const size_t n = (size_t{1} << 24U) + 1;
    mk::vector<int> whole(n + 4);
    mk::transform(mk::counting<int>(n), whole.slice(3, n), [](auto i) { return i + 1; });
    CHECK(whole.to_host() == tabulate(n + 4, [&](size_t i) { return i < 3 || i == n + 3 ? 0 : int(i) - 2; }));
    CHECK(mk::sum(whole) == int64_t(n * (n + 1) / 2));
}

TEST_CASE_TEMPLATE("a long slice of odd length is reversed in place", T, uint8_t, int16_t, float, double) {
    auto host = random_values<T>(scaled(4'400'006));
    mk::vector<T> v(host);
    mk::reverse(v.slice(3, host.size() - 5));
    std::reverse(host.begin() + 3, host.end() - 2);
    CHECK(v.to_host() == host);
}

TEST_CASE("an expression is one kernel with no temporary") {
    const auto x = random_values<float>(1000, 1);
    const auto y = random_values<float>(1000, 2);
    const mk::vector<float> a(x);
    const mk::vector<float> b(y);
    mk::vector<float> c(1000);
    const mk::statistics before = mk::stats();
    c = mk::select(a > b, mk::sqrt(mk::abs(a)), -b) + 2.0F * b;
    const float l1 = mk::sum(mk::abs(a - b));
    CHECK(mk::stats().allocated_bytes == before.allocated_bytes);
    CHECK(mk::stats().launches - before.launches <= 3);
    double expected_l1 = 0;
    const std::vector<float> result = c.to_host();
    for (size_t i = 0; i < x.size(); ++i) {
        REQUIRE(result[i] ==
                doctest::Approx((x[i] > y[i] ? std::sqrt(std::abs(x[i])) : -y[i]) + 2 * y[i]).epsilon(1e-5));
        expected_l1 += std::abs(x[i] - y[i]);
    }
    CHECK(l1 == doctest::Approx(expected_l1).epsilon(1e-6));
}

TEST_CASE("arithmetic promotes as C++ does") {
    const auto f = [](auto x, auto y) {
        return (x + y) / 2 + (x < y) - (x * 3U > 100U) + (~x >> 2) + y % 7 + (-x < 1U) + !y;
    };
    const auto x = random_values<uint8_t>(300, 1);
    const auto y = random_values<int16_t>(300, 2);
    const auto lazy = mk::map(mk::vector(x), mk::vector(y), f);
    static_assert(std::is_same_v<mk::element_t<decltype(lazy)>, int>);
    CHECK(lazy.to_host() == tabulate(300, [&](size_t i) {
              return (x[i] + y[i]) / 2 + int(x[i] < y[i]) - int(x[i] * 3U > 100U) + (~x[i] >> 2) + y[i] % 7 +
                     int(x[i] == 0) + int(y[i] == 0);
          }));
    CHECK((mk::vector<int>{1} / 2.0).at(0) == 0.5);
}

TEST_CASE("results are as if inputs were read first") {
    const auto host = sequence<int>(100003, 1);
    const size_t n = host.size();
    mk::vector<int> a(host);
    SUBCASE("in place, with no copy") {
        const uint64_t before = mk::stats().allocated_bytes;
        mk::add(a, a, a);
        mk::copy(mk::strided(a.slice(0, n - 1), 2), mk::strided(a.slice(1, n - 1), 2));
        CHECK(mk::stats().allocated_bytes == before);
        CHECK(a.to_host() == tabulate(n, [&](size_t i) { return 2 * host[i - i % 2]; }));
    }
    SUBCASE("one place up") {
        mk::copy(a.begin(), a.end() - 1, a.begin() + 1);
        CHECK(a.to_host() == tabulate(n, [](size_t i) { return std::max(int(i), 1); }));
    }
    SUBCASE("onto its mirror") {
        mk::reverse_copy(a, a);
        CHECK(a.to_host() == std::vector(host.rbegin(), host.rend()));
    }
    SUBCASE("through a captured vector") {
        mk::transform(mk::counting(n), a, [&](auto i) { return a[n - 1 - i] + a[1]; });
        CHECK(a.to_host() == tabulate(n, [&](size_t i) { return host[n - 1 - i] + 2; }));
    }
    SUBCASE("through a function's captured vector") {
        const mk::function mirror("mirror", [&](mk::val<size_t> i) { return a[n - 1 - i]; });
        mk::transform(mk::counting(n), a, mirror);
        CHECK(a.to_host() == std::vector(host.rbegin(), host.rend()));
    }
    SUBCASE("through a predicate or a comparator") {
        mk::vector<int> v{5, 1, 9, 3, 7};
        CHECK(mk::partition(v, [&](auto x) { return x < v[0]; }) == 2);
        CHECK(v.to_host() == std::vector{1, 3, 5, 9, 7});
        const auto part = a.slice(0, scaled(20000));
        mk::sort(part, [&](auto x, auto y) {
            return a[part.size() - 1] - x < a[part.size() - 1] - y && a[0] == 1;
        });
        CHECK(part.to_host() == tabulate(part.size(), [&](size_t i) { return int(part.size() - i); }));
    }
    SUBCASE("on the host") {
        std::vector<int> data = host;
        mk::copy(std::span(data).first(n - 1), std::span(data).subspan(1));
        CHECK(data == tabulate(n, [](size_t i) { return std::max(int(i), 1); }));
    }
}

TEST_CASE("values, sizes and offsets never recompile, and literals do") {
    mk::vector<int> v(sequence<int>(1000));
    mk::vector<int> out(1000);
    const uint64_t before = kernels_made();
    for (int k = 0; k < 100; ++k) {
        const auto at = size_t(k);
        mk::transform(v.slice(at, 1 + 7 * at), out.slice(3 * at, 1 + 7 * at), [k](auto x) { return x + k; });
        REQUIRE(out.at(10 * at) == 9 * k);
    }
    CHECK(kernels_made() - before <= 2);
    CHECK(contains(mk::source_of([&] { out = v * mk::literal(4321); }), "4321"));
    CHECK(contains(mk::source_of([&] { mk::transform(v, out, [](auto x) { return x * 4321; }); }), "4321"));
    CHECK(!contains(mk::source_of([&] { out = v * 4321; }), "4321"));
}

TEST_CASE("a lambda that branches on host state gets the kernel of its branch") {
    const mk::vector<int> v{6};
    for (const bool adds : {true, false, true})
        CHECK(mk::map(v, [adds](auto x) { return adds ? x + x : x * x; }).at(0) == (adds ? 12 : 36));
}

TEST_CASE("guards keep loads and divisions from faulting, widened or not") {
    const auto x = tabulate(1000, [](size_t i) { return int(i % 5); });
    const mk::vector<int> v(x);
    CHECK(mk::select(v != 0, 100 / v, -1).to_host() ==
          tabulate(1000, [&](size_t i) { return x[i] != 0 ? 100 / x[i] : -1; }));
    const mk::vector<int> table{10, 20};
    const auto lookup = [&](auto k) {
        const auto entry =
            table[k * (size_t{1} << 40U) % ((size_t{1} << 40U) - 1) + (k / 2) * (size_t{1} << 40U)];
        return mk::select(k < 2, entry * entry, 0) + (k < 2 && entry > 10);
    };
    CHECK(mk::map(v, lookup).to_host() == tabulate(1000, [&](size_t i) {
              return std::array{100, 401, 0, 0, 0}[size_t(x[i])];
          }));
}

TEST_CASE("a guard holds past later stores, and around lambda arms") {
    const mk::vector<float> a{1, 2};
    const mk::vector<size_t> indices(
        tabulate(600, [](size_t i) { return i % 2 == 0 ? size_t{1} : size_t{1} << 44U; }));
    mk::vector<float> y(600);
    mk::vector<float> z(600);
    mk::transform(indices, mk::zip(y, z), [&](auto j) {
        const auto inner = mk::select(
            j > 0, [&] { return a[j] * 1.0F; }, [] { return 0.0F; });
        const auto mixed = mk::select(j < 2, mk::max(0.0F, a[j]), [] { return 0.0F; });
        return std::tuple(mixed, mk::select(j < 2, a[j] + inner, -1.0F));
    });
    CHECK(y.to_host() == tabulate(600, [](size_t i) { return i % 2 == 0 ? 2.0F : 0.0F; }));
    CHECK(z.to_host() == tabulate(600, [](size_t i) { return i % 2 == 0 ? 4.0F : -1.0F; }));
}

TEST_CASE("a widened loop ends at its break, and counts down by a step that is an argument") {
    const int limit = INT32_MAX;
    const mk::scalar<int> step = -1;
    const auto turns = [&](auto x) {
        mk::var<int> count = 0;
        mk::for_(limit, 0, mk::val<int>(step), [&](auto k) {
            mk::if_(limit - k >= x, [] { mk::break_(); });
            ++count;
        });
        return count;
    };
    CHECK(mk::map(mk::vector(sequence<int>(1000)), turns).to_host() == sequence<int>(1000));
}

TEST_CASE("a typed standard functor converts its operands, and host iterators are ranges") {
    std::vector<int> host{2'000'000'000, -1};
    mk::vector<int64_t> squares(2);
    mk::transform(host.begin(), host.end(), host.begin(), squares.begin(), std::multiplies<int64_t>{});
    CHECK(squares.to_host() == std::vector<int64_t>{4'000'000'000'000'000'000, 1});
    host = {-1, 5};
    mk::sort(host.begin(), host.end(), std::less<unsigned>{});
    CHECK(host == std::vector{5, -1});
}

TEST_CASE("control flow in a lambda gives each element its own path") {
    const auto collatz = [](auto start) {
        mk::var<uint32_t> x = start;
        mk::var<int> steps = 0;
        mk::while_([&] { return x > 1U; },
                   [&] {
                       mk::if_(x % 2U == 0U, [&] { x /= 2U; }).else_([&] { x = 3U * x + 1U; });
                       mk::for_(0, 3, [&](auto k) { mk::if_(k == 1, [&] { ++steps; }); });
                       mk::if_(steps >= 100, [] { mk::break_(); });
                   });
        return steps;
    };
    CHECK(mk::map(mk::vector(sequence<uint32_t>(1001)), collatz).to_host() == tabulate(1001, [](size_t x) {
              int steps = 0;
              for (; x > 1 && steps < 100; ++steps)
                  x = x % 2 == 0 ? x / 2 : 3 * x + 1;
              return steps;
          }));
}

TEST_CASE("bools count as one, also in widened code") {
    const auto flags = tabulate(1001, [](size_t i) { return i % 3 != 1; });
    const mk::vector<bool> v(flags);
    CHECK(mk::sum(v.slice(0, 3)) == 2);
    CHECK(mk::sum(v) == 667);
    CHECK((v + v).to_host() == tabulate(1001, [&](size_t i) { return 2 * int(flags[i]); }));
    CHECK(mk::vector<bool>(!v).to_host() == tabulate(1001, [&](size_t i) { return !flags[i]; }));
}

TEST_CASE("a repeated call follows its operands, however they overlap") {
    const mk::queue other(mk::default_device());
    std::array hosts{random_values<uint32_t>(80, 1), random_values<uint32_t>(80, 2),
                     random_values<uint32_t>(80, 3)};
    std::array vectors{mk::vector(hosts[0]), mk::vector(hosts[1]), mk::vector(other, hosts[2])};
    std::mt19937 engine(5);
    for (size_t round = 0; round < (scaled(20000) < 20000 ? 100 : 2000); ++round) {
        // Few choices, so that most calls have been made before, with other vectors.
        const size_t n = 64 + engine() % 2;
        const auto pick = [&] {
            const size_t which = engine() % 3;
            const size_t offset = engine() % 4 == 0 ? 4 : 0;
            return std::pair(vectors[which].slice(offset, n), &hosts[which][offset]);
        };
        auto [out, host_out] = pick();
        const auto [a, host_a] = pick();
        const auto [b, host_b] = pick();
        const uint32_t factor = round % 2 == 0 ? 1 : 3 + 2 * (engine() % 2);
        factor == 1 ? mk::add(a, b, out) : void(out = a + b * factor);
        std::ranges::copy(
            tabulate(n, [x = host_a, y = host_b, factor](size_t i) { return x[i] + y[i] * factor; }),
            host_out);
        if (round % 16 == 0) {
            mk::fill(vectors[0].slice(0, 2), uint32_t(round % 3));
            hosts[0][0] = hosts[0][1] = uint32_t(round % 3);
        }
        if (round % 5 == 0) {
            for (size_t k = 0; k < 3; ++k)
                REQUIRE(vectors[k].to_host() == hosts[k]);
            vectors[1] = mk::vector(hosts[1] = random_values<uint32_t>(80, unsigned(round)));
        }
    }
}

TEST_CASE("an expression of 600 vectors gives 600, or names the limit on arguments") {
    const std::vector<mk::vector<int>> terms(600, mk::vector<int>{1});
    const auto total = mk::map(mk::counting(1), [&](auto i) {
        mk::val<int> sum = 0;
        for (const mk::vector<int>& term : terms)
            sum += term[i];
        return sum;
    });
    const size_t limit = mk::default_device().info().max_argument_bytes;
    if (limit < 600 * 16)
        check_error([&] { (void)total.at(0); }, {"limit on arguments", std::to_string(limit)});
    else
        CHECK(total.at(0) == 600);
}

TEST_CASE("host ranges go straight in") {
    const auto x = random_values<double>(1003, 1);
    const auto y = random_values<double>(1003, 2);
    CHECK(mk::add(x, y) == tabulate(1003, [&](size_t i) { return x[i] + y[i]; }));
    CHECK(mk::add<float>(x, y) ==
          tabulate(1003, [&](size_t i) { return double(float(x[i]) + float(y[i])); }));
    CHECK(mk::add(std::vector<double>(), std::vector<double>()).empty());
    std::vector<double> reversed = x;
    mk::reverse(std::span(reversed).subspan(1));
    CHECK(std::equal(reversed.begin() + 1, reversed.end(), x.rbegin()));
    CHECK(mk::sum(std::span(x).subspan(3)) ==
          doctest::Approx(std::accumulate(x.begin() + 3, x.end(), 0.0)).epsilon(1e-12));
    std::vector<double> longer(1004, 7);
    mk::add(mk::vector(x), y, longer);
    CHECK(longer[1002] == x[1002] + y[1002]);
    CHECK(longer[1003] == 7);
    if (mk::default_device().info().shares_host_memory) {
        const uint64_t before = mk::stats().allocated_bytes;
        mk::add(x, y, longer);
        CHECK(mk::stats().allocated_bytes == before);
    }
}

TEST_CASE("for_each runs a lambda for its effects") {
    mk::vector<int> counts(4);
    mk::for_each(mk::counting<int>(1001), [&](auto i) { mk::atomic_add(counts[i % 4], 1); });
    CHECK(counts.to_host() == std::vector{251, 250, 250, 250});
}

TEST_CASE("a clamped index that wraps around is read lane by lane") {
    const mk::vector<float> v(sequence<float>(100));
    const auto index = [](auto i) { return mk::max(i - size_t{1}, size_t{2}) + size_t{1}; };
    const mk::vector<float> read = mk::map(mk::counting(64), [&](auto i) { return mk::floor(v[index(i)]); });
    CHECK(read.to_host() == tabulate(64, [&](size_t i) { return float(index(i)); }));
}

TEST_CASE("gather and scatter reach all over a large array, from a slice of indices") {
    const size_t size = scaled(400009);
    const size_t n = size / 8;
    const auto host = tabulate(size, [](size_t i) { return padded{int8_t(i), double(i), int16_t(i >> 3U)}; });
    // The first half rises by one, and the rest leaps.
    auto order = tabulate(n + 3, [&](size_t i) { return int(i < n / 2 ? i : n + i * 7919 % (7 * n)); });
    const auto indices = [&] { return mk::vector(order).slice(3, n); };
    mk::vector<padded> table(host);
    mk::vector<padded> picked(n);
    mk::gather(indices(), table, picked);
    CHECK(picked.to_host() == tabulate(n, [&](size_t i) { return host[order[i + 3]]; }));

    mk::fill(table, padded{});
    mk::scatter(picked, indices(), table);
    std::vector<padded> expected(size);
    for (size_t i = 3; i < order.size(); ++i)
        expected[order[i]] = host[order[i]];
    CHECK(table.to_host() == expected);

    order[n * 3 / 4] = -5;
    check_error([&] { mk::gather(indices(), table, picked); }, {"index -5"});
}

TEST_CASE("adjacent_difference, gather and scatter") {
    mk::vector<int> v{1, 4, 9, 16};
    mk::adjacent_difference(v, v);
    CHECK(v.to_host() == std::vector{1, 3, 5, 7});
    const mk::vector<uint8_t> indices{3, 0, 1, 2};
    mk::gather(indices, v, v);
    CHECK(v.to_host() == std::vector{7, 1, 3, 5});
    mk::scatter(v.begin(), v.end(), indices.begin(), v.begin());
    CHECK(v.to_host() == std::vector{1, 3, 5, 7});
    check_error([&] { mk::gather(indices, v.slice(0, 3), mk::vector<int>(4)); }, {"index 3", "size 3"});
    check_error([&] { mk::scatter(mk::vector<int>(4), indices, v.slice(0, 3)); }, {"index 3", line_here()});
    CHECK(v.to_host() == std::vector{0, 0, 0, 7});
}

TEST_CASE("a range of nothing but bad indices is reported, and the next call works") {
    const size_t n = scaled(size_t{1} << 24U);
    const mk::vector<uint8_t> table{7};
    mk::vector<uint8_t> out(n);
    check_error([&] { mk::gather(mk::vector<uint8_t>(n, 9), table, out); }, {"index 9", "size 1"});
    mk::gather(mk::vector<uint8_t>(n), table, out);
    CHECK(mk::sum(out) == 7 * n);
}

TEST_SUITE_END();
