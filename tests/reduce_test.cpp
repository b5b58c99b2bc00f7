#include "support.hpp"

TEST_SUITE_BEGIN("algorithms");

TEST_CASE_TEMPLATE("the sums agree with the host at any size and offset", T, int8_t, uint8_t, int16_t,
                   uint16_t, int32_t, uint32_t, int64_t, uint64_t, float, double) {
    const auto host = random_values<T>(300007);
    const mk::vector<T> v(host);
    for (const size_t n : {0, 1, 2, 3, 113, 255, 257, 1023, 1025, 65537, 300000}) {
        CAPTURE(n);
        const size_t offset = n % 7;
        long double magnitudes = 0;
        long double squares = 0;
        std::conditional_t<std::is_floating_point_v<T>, long double, uint64_t> total = 0;
        uint64_t whole_magnitudes = 0;
        for (const T x : std::span(host).subspan(offset, n)) {
            const long double magnitude = std::abs(static_cast<long double>(x));
            total += x;
            magnitudes += magnitude;
            whole_magnitudes += uint64_t(magnitude);
            squares += magnitude * magnitude;
        }
        const auto given = mk::sums(v.slice(offset, n));
        const double tolerance = std::is_same_v<T, float> ? 1e-6 : sizeof(T) <= 2 ? 0 : 1e-14;
        CHECK(std::abs(given.sqr_sum - squares) <= tolerance * squares);
        if constexpr (std::is_floating_point_v<T>) {
            CHECK(std::abs(given.sum - total) <= tolerance * magnitudes);
            CHECK(std::abs(given.abs_sum - magnitudes) <= tolerance * magnitudes);
        } else {
            static_assert(sizeof(given.sum) == 8 &&
                          std::is_signed_v<decltype(given.sum)> == std::is_signed_v<T>);
            CHECK(uint64_t(given.sum) == total);
            CHECK(given.abs_sum == whole_magnitudes);
        }
    }
}

TEST_CASE("integer sums widen before they add") {
    CHECK(mk::sum(mk::matrix<uint8_t>(5000, 4000, 255)) == 5'100'000'000);
    CHECK(mk::sqr_sum(mk::matrix<uint8_t>(300, 300, 255)) == 5'852'250'000);
    CHECK(mk::sqr_sum(mk::vector<uint16_t>{65535}) == 4'294'836'225);
    CHECK(mk::abs_sum(mk::vector<int8_t>{-128, -1, 127}) == 256);
    CHECK(mk::sum(mk::vector<int8_t>(100000, -128)) == -12'800'000);
    CHECK(mk::abs_sum(mk::vector<int32_t>(2, INT32_MIN)) == 4'294'967'296);
    CHECK(mk::dot(mk::vector<int32_t>(3, INT32_MIN), mk::vector<uint8_t>(3, 255)) ==
          int64_t{INT32_MIN} * 765);
    CHECK(mk::mean(mk::vector<int64_t>(3, INT64_MAX)) == 0x1p63);
}

TEST_CASE("float sums do not drift") {
    CHECK(std::abs(mk::sum(mk::vector<float>(10'000'000, 0.1F)) - 1'000'000.015) <= 1);
    CHECK(std::abs(mk::sum(mk::vector<double>(10'000'000, 0.1)) - 1e6) <= 1e-8);
    CHECK(mk::sum(mk::map(mk::counting(size_t{1} << 28U), [](auto) { return 1.0F; })) == 268'435'456.0F);
    CHECK(mk::sum<double>(mk::vector<float>{0x1p30F, 1, -0x1p30F}) == 1);
    CHECK(mk::sum(mk::vector<float>{infinity, 1}) == infinity);
    CHECK(mk::sum(mk::vector<double>{infinity, 1}) == infinity);
    CHECK(std::isnan(mk::sum(mk::vector<double>{infinity, -infinity})));
}

TEST_CASE("a sum has the same bits on every run and in another allocation") {
    const auto host = random_values<float>(1'000'003);
    const float first = mk::sum(mk::vector(host).slice(3, 1'000'000));
    const mk::vector<float> other(host);
    for (int run = 0; run < 20; ++run)
        REQUIRE(std::bit_cast<uint32_t>(mk::sum(other.slice(3, 1'000'000))) ==
                std::bit_cast<uint32_t>(first));
}

TEST_CASE("a whole reduction allocates no scratch for its size") {
    const mk::vector<float> v(size_t{1} << 24U);
    const uint64_t before = mk::stats().allocated_bytes;
    CHECK(mk::sum(v) == 0);
    CHECK(mk::stats().allocated_bytes == before);
}

TEST_CASE("reduce accumulates in the common type, and uses init once") {
    CHECK(mk::reduce(mk::vector<float>{0.5F, 0.5F}, 0, std::plus<>{}) == 1.0F);
    const mk::vector<uint8_t> ones(100001, 1);
    CHECK(mk::reduce(ones.begin(), ones.end(), 10, [](auto a, auto b) { return a + b; }) == 100011);
    CHECK(mk::reduce(ones, 10, mk::commutative([](auto a, auto b) { return a + b; })) == 100011);
    CHECK(mk::reduce(mk::default_queue(), ones, 10) == 100011);
    CHECK(mk::reduce(mk::vector<int>{2, 3, 4}, 5, std::multiplies<int>{}) == 120);
}

TEST_CASE("reduce keeps the order of an operator that does not commute") {
    const auto seeds = random_values<uint32_t>(700001);
    const auto matrices = tabulate(seeds.size(), [&](size_t i) { return as_mat2(seeds[i]); });
    const mk::vector<uint32_t> device_seeds(seeds);
    const mk::vector<mat2> stored(matrices);
    for (const size_t n : {1, 2, 17, 255, 4097, 700001}) {
        CAPTURE(n);
        const mat2 init{1, 2, 3, 7};
        const mat2 expected =
            std::accumulate(matrices.begin(), matrices.begin() + std::ptrdiff_t(n), init, times);
        CHECK(mk::reduce(stored.slice(0, n), init, times) == expected);
        CHECK(mk::reduce(mk::map(device_seeds.slice(0, n), as_mat2), init, times) == expected);
    }
}

TEST_CASE("a slice is folded whole at every offset, in packets or not, in any order or its own") {
    const auto seeds = random_values<uint8_t>(2500);
    const mk::vector<uint8_t> bytes(seeds);
    const mk::vector<padded> structs(tabulate(seeds.size(), [&](size_t i) {
        return padded{0, double(seeds[i]), 0};
    }));
    const auto later = [](auto /*a*/, auto b) { return b; };
    for (size_t offset = 0; offset < 140; offset += 1 + offset / 8) {
        for (const size_t n : {size_t{1}, 140 - offset, size_t{2300}}) {
            CAPTURE(offset);
            CAPTURE(n);
            const std::span host = std::span(seeds).subspan(offset, n);
            const uint64_t total = std::accumulate(host.begin(), host.end(), uint64_t{0});
            REQUIRE(mk::sum(bytes.slice(offset, n)) == total);
            REQUIRE(mk::sum(mk::map(structs.slice(offset, n), [](auto x) { return x.weight; })) ==
                    double(total));
            REQUIRE(mk::argmin(bytes.slice(offset, n)) ==
                    size_t(std::ranges::min_element(host) - host.begin()));
            REQUIRE(mk::reduce(bytes.slice(offset, n), uint8_t{0}, std::bit_xor<>{}) ==
                    std::accumulate(host.begin(), host.end(), 0, std::bit_xor<>{}));
            REQUIRE(mk::reduce(bytes.slice(offset, n), uint8_t{0}, later) == host.back());
            REQUIRE(mk::reduce(structs.slice(offset, n), padded{}, later).weight == host.back());
        }
    }
}

TEST_CASE("an operator takes the faster order only if it commutes") {
    const auto host = random_values<int16_t>(scaled(70001));
    const mk::vector<int16_t> v(host);
    const auto is_reordered = [&](const auto& op) {
        int16_t result = 0;
        const std::string source = mk::source_of([&] { result = mk::reduce(v, int16_t{1}, op); });
        CHECK(result == std::accumulate(host.begin(), host.end(), int16_t{1},
                                        [&](int16_t x, int16_t y) { return int16_t(op(x, y)); }));
        return source == mk::source_of([&] { mk::reduce(v, int16_t{1}, mk::commutative(op)); });
    };
    CHECK(is_reordered([](auto x, auto y) { return y ^ x; }));
    CHECK(is_reordered([](auto x, auto y) { return mk::max(x, y); }));
    CHECK(is_reordered([](auto x, auto y) { return mk::select(y < x, y, x); }));
    CHECK(!is_reordered([](auto x, auto /*y*/) { return x | x; })); // NOLINT(misc-redundant-expression)
    CHECK(!is_reordered([](auto x, auto y) { return mk::select(x == y, x, y); }));
    // Elements that differ have equal keys, and the first of them must win.
    CHECK(!is_reordered(
        [](auto x, auto y) { return mk::select(mk::cast<int8_t>(y) < mk::cast<int8_t>(x), y, x); }));

    using pair = std::pair<uint8_t, int16_t>;
    const auto pairs = tabulate(host.size(), [&](size_t i) { return pair(uint8_t(host[i] >> 8), host[i]); });
    const auto by_first = [](auto x, auto y) {
        const auto later = mk::get<0>(y) > mk::get<0>(x);
        return mk::make<pair>(mk::max(mk::get<0>(x), mk::get<0>(y)),
                              mk::select(later, mk::get<1>(y), mk::get<1>(x)));
    };
    CHECK(mk::reduce(mk::vector(pairs), pair{}, by_first) ==
          *std::ranges::max_element(pairs, {}, &pair::first));
}

TEST_CASE("a reduction runs on its range's queue, whatever its operator has captured") {
    const mk::queue own(mk::default_device());
    const mk::matrix<int> m(own, 3, 4);
    const mk::vector<int> zero{0};
    CHECK(mk::reduce(
              m, 0, [&](auto x, auto y) { return x + y + zero[0]; }, mk::per_row)
              .queue() == own);
}

TEST_CASE("an operator never sees a value that is not in the range") {
    const auto gcd = [](auto a, auto b) {
        mk::var<int> x = a;
        mk::var<int> y = b;
        mk::while_([&] { return y != 0; },
                   [&] {
                       const mk::val<int> rest = x % y;
                       x = y;
                       y = rest;
                   });
        return mk::select(a == 0 || b == 0, 1, x); // zeros as padding would leave 1 to the end
    };
    CHECK(mk::reduce(mk::vector(tabulate(1001, [](size_t i) { return 6 * int(i + 2); })), 36, gcd) == 6);
}

TEST_CASE("a padded struct is an accumulator") {
    const mk::vector<padded> v(tabulate(1000, [](size_t i) { return padded{int8_t(i % 100), 0.5, 2}; }));
    const auto merge = [](auto a, auto b) {
        return mk::make<padded>(mk::max(a.tag, b.tag), a.weight + b.weight, a.count + b.count);
    };
    CHECK(mk::reduce(v, padded{}, merge) == padded{99, 500, 2000});
}

TEST_CASE("vecs and tuples give an accurate sum for each part") {
    const mk::vector<float> tenths(scaled(3'000'000), 0.1F);
    const auto exact = double(0.1F) * double(tenths.size());
    const auto [floats, ints] = mk::sum(mk::zip(tenths, mk::cast<int8_t>(tenths + 100)));
    CHECK(std::abs(floats - exact) <= 1e-6 * exact);
    CHECK(ints == 100 * int64_t(tenths.size()));
    CHECK(std::abs(mk::sum(mk::map(tenths, [](auto x) { return mk::make<mk::float3>(0, 1, x); })).z -
                   exact) <= 1e-6 * exact);
}

TEST_CASE("a table of structs does not upset the lanes, and a lambda that writes is refused") {
    const mk::vector<padded> table{padded{0, 0.5, 0}, padded{0, -2, 0}};
    const auto weigh = [&](auto x) {
        mk::var<double> total = 0;
        mk::for_(0, 2, [&](auto k) { total += mk::exp(table[k].weight * x); });
        return total;
    };
    const auto host = random_values<double>(1000);
    mk::vector<double> x(host);
    double expected = 0;
    for (const double value : host)
        expected += std::exp(0.5 * value) + std::exp(-2 * value);
    CHECK(mk::sum(mk::map(x, weigh)) == doctest::Approx(expected).epsilon(1e-12));
    check_error([&] { mk::sum(mk::map(mk::counting(1000), [&](auto i) { return x[i] += 1, 1; })); },
                {"several times", "mk::for_each"});
}

TEST_CASE("empty ranges give 0, init, or an error") {
    const mk::vector<float> none;
    CHECK(mk::sum(none) == 0);
    CHECK(mk::sum(none, mk::on_device).get() == 0);
    CHECK(mk::reduce(none, 7, [](auto a, auto b) { return a * b; }) == 7);
    CHECK(mk::all_of(none));
    CHECK(!mk::any_of(none));
    check_error([&] { mk::min(none); }, {"empty"});
    check_error([&] { mk::max(none); }, {"empty"});
    check_error([&] { mk::mean(none); }, {"mean", "empty"});
    check_error([&] { mk::argmin(none); }, {"argmin", "empty"});
}

TEST_CASE("NaN wins min and max, and the first extreme wins argmin and argmax") {
    for (const size_t n : {3, 100003}) {
        for (const size_t at : {size_t{0}, n / 2, n - 1}) {
            std::vector<float> host(n, 1);
            host[n - 1] = host[at] = nan_value;
            const mk::vector<float> v(host);
            CHECK(std::isnan(mk::max(v)));
            CHECK(std::isnan(mk::minmax(v).min));
            CHECK(mk::argmin(v) == at);
            CHECK(mk::argmax(v) == at);
        }
    }
    CHECK(mk::max(mk::vector<float>{-infinity, -infinity}) == -infinity);
    CHECK(mk::argmax(mk::vector<float>{-infinity, -infinity}) == 0);
}

TEST_CASE_TEMPLATE("extremes agree with the host", T, int8_t, uint64_t, float) {
    const auto host = random_values<T>(200003);
    const mk::vector<T> v(host);
    const auto [least, greatest] = mk::minmax(v);
    CHECK(least == *std::min_element(host.begin(), host.end()));
    CHECK(greatest == *std::max_element(host.begin(), host.end()));
    CHECK(mk::argmin(v) == size_t(std::min_element(host.begin(), host.end()) - host.begin()));
}

TEST_CASE("predicates count and decide") {
    const mk::vector<int> v(sequence<int>(100003));
    for (const int limit : {0, 77777, 100003}) {
        const auto below = [limit](auto x) { return x < limit; };
        CHECK(mk::count_if(v, below) == uint64_t(limit));
        CHECK(mk::any_of(v, below) == (limit > 0));
        CHECK(mk::all_of(v.begin(), v.end(), below) == (limit == 100003));
    }
}

TEST_CASE("variance is stable under a large offset, also after an outlier") {
    for (const size_t n : {1, 2, 1000, 3'000'001}) {
        for (const bool outlier : {false, true}) {
            auto host = random_values<float>(n);
            for (float& x : host)
                x += 23000;
            host[0] = outlier ? 0 : host[0];
            const long double mean = std::accumulate(host.begin(), host.end(), 0.0L) / n;
            long double variance = 0;
            for (const float x : host)
                variance += (x - mean) * (x - mean) / n;
            const auto given = mk::moments(mk::vector(host));
            CHECK(std::abs(given.mean - mean) <= 1e-6 * mean);
            CHECK(std::abs(given.variance - variance) <= 1e-4 * variance);
        }
    }
    CHECK(mk::variance(mk::vector<uint8_t>{1, 2, 3, 4}) == 1.25);
}

TEST_CASE_TEMPLATE("the moments of narrow integers hold at the ends of their range", T, uint8_t, int8_t,
                   uint16_t, int16_t) {
    using limits = std::numeric_limits<T>;
    for (const size_t n : {size_t{1}, size_t{77}, scaled(100003)}) {
        for (const T usual : {limits::min(), limits::max()}) {
            std::vector<T> host(n, usual);
            CHECK(mk::variance(mk::vector(host)) == 0);
            host[n / 2] = T(usual ^ 1);
            for (const std::vector<T>& data : {host, random_values<T>(n)}) {
                const long double mean = std::accumulate(data.begin(), data.end(), 0.0L) / n;
                long double variance = 0;
                for (const T x : data)
                    variance += (x - mean) * (x - mean) / n;
                const auto given = mk::moments(mk::vector(data));
                CHECK(std::abs(given.mean - mean) <= 1e-12 * limits::max());
                CHECK(std::abs(given.variance - variance) <= 1e-13 * variance);
                if (n == 77) {
                    // Each column of this matrix is the data.
                    const mk::matrix<T> m(n, 35, tabulate(n * 35, [&](size_t i) { return data[i / 35]; }));
                    for (const double column : mk::variance(m, mk::per_col).to_host())
                        CHECK(std::abs(column - variance) <= 1e-13 * variance);
                }
            }
        }
    }
}

TEST_CASE("a mask leaves out elements, NaN too") {
    const mk::vector<float> v{1, nan_value, -3, 4};
    CHECK(mk::abs_sum(v, mk::where(mk::vector<uint8_t>{2, 0, 1, 0})) == 4);
    check_error([&] { mk::sum(v, mk::where(mk::vector<uint8_t>(3))); }, {"mismatched"});
}

TEST_CASE("a result left on the device feeds later calls") {
    mk::vector<float> x{1, 3, 4};
    x = x / mk::sum(x, mk::on_device);
    CHECK(x.to_host() == std::vector{0.125F, 0.375F, 0.5F});
    const mk::scalar<float> total = mk::sum(x, mk::on_device);
    const mk::scalar<float> twice = total + total;
    CHECK(twice.get() == 2);
    CHECK(bool(total < twice));
    CHECK(mk::map(x, [&](auto v) { return v * twice; }).at(2) == 1);
    mk::kernel("set", [](mk::val<float> value, mk::span<float> out) { out[0] = value; })(mk::grid(1), twice,
                                                                                         x);
    CHECK(x.at(0) == 2);
}

TEST_CASE("histograms count integers and even bins") {
    const auto host = random_values<int16_t>(scaled(100003));
    for (const size_t bins : {100, 20000}) {
        std::vector<uint32_t> expected(bins);
        for (const int16_t x : host)
            expected[size_t(x) < bins ? size_t(x) : 0] += uint32_t(size_t(x) < bins);
        mk::vector<uint32_t> counts(bins, 9);
        mk::histogram(mk::vector(host), counts);
        CHECK(counts.to_host() == expected);
    }
    std::vector<int> counts(4);
    mk::histogram(mk::vector<float>{-1, -0.5F, 0.99F, 1, nan_value, -2, 0.1F, 0.2F}, counts, -1, 1);
    CHECK(counts == std::vector{1, 1, 2, 1});
    const std::array pattern{-1.0F, -0.5F, 0.99F, 1.0F, nan_value, -2.0F, 0.1F, 0.2F};
    const mk::vector<float> repeated(tabulate(8 * 601 + 3, [&](size_t i) { return pattern[i % 8]; }));
    mk::histogram(repeated.slice(3, size_t{8} * 601), counts, -1, 1);
    CHECK(counts == std::vector{601, 601, 1202, 601});
    mk::histogram(mk::vector<float>{1e37F, 3e37F, 9e37F, 9.9e37F}, counts, 0.0F, 1e38F);
    CHECK(counts == std::vector{1, 1, 0, 2});
    mk::histogram(mk::vector<float>{2e38F}, counts, 0.0F, 3e38F);
    CHECK(counts == std::vector{0, 0, 1, 0});
    check_error([&] { mk::histogram(mk::vector<float>(1), counts, 1, 1); }, {"low < high"});
}

TEST_SUITE_END();
