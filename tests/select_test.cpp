#include "support.hpp"

#include <metakern/skeleton.hpp>

TEST_SUITE_BEGIN("algorithms");

TEST_CASE("copy_if agrees with the standard library around every tile boundary") {
    const auto host = random_values<int>(tile_edges().back());
    const mk::vector<int> v(host);
    for (const size_t n : tile_edges()) {
        const int limit = std::array{0, INT32_MAX, INT32_MIN, 1'000'000'000}[n % 4];
        const auto below = [limit](auto x) { return x < limit; };
        std::vector<int> expected(n);
        const auto count =
            size_t(std::copy_if(host.begin(), host.begin() + std::ptrdiff_t(n), expected.begin(), below) -
                   expected.begin());
        mk::vector<int> out(n);
        CAPTURE(n);
        REQUIRE(mk::copy_if(v.slice(0, n), out, below) == count);
        REQUIRE(out.to_host() == expected);
    }
}

TEST_CASE("copy_if fills a short output that has room, and leaves one that has none") {
    const mk::vector<int> v{1, 2, 3, 4, 5};
    mk::vector<int> out{8, 9};
    const auto above = [](int limit) { return [limit](auto x) { return x > limit; }; };
    check_error([&] { mk::copy_if(v, out, above(2)); }, {"too small", "2", "3"});
    CHECK(out.to_host() == std::vector{8, 9});
    CHECK(mk::copy_if(v.begin(), v.end(), out.begin(), above(3)) == 2);
    CHECK(out.to_host() == std::vector{4, 5});
}

TEST_CASE("remove_if, partition and unique work in place, on structs too") {
    auto host = tabulate(scaled(50021), [](size_t i) { return padded{int8_t(i * i / 7 % 5), double(i), 1}; });
    mk::vector<padded> v(host);
    const auto is_odd = [](auto x) { return x.tag % 2 == 1; };
    const auto same_tag = [](auto a, auto b) { return a.tag == b.tag; };
    const auto check_kept = [&](size_t count, auto end) {
        CHECK(v.slice(0, count).to_host() == std::vector(host.begin(), end));
    };
    SUBCASE("remove_if") {
        check_kept(mk::remove_if(v, is_odd), std::remove_if(host.begin(), host.end(), is_odd));
    }
    SUBCASE("unique") {
        check_kept(mk::unique(v, same_tag), std::unique(host.begin(), host.end(), same_tag));
    }
    SUBCASE("partition") {
        check_kept(mk::partition(v, is_odd), std::stable_partition(host.begin(), host.end(), is_odd));
        CHECK(v.to_host() == host);
    }
}

TEST_CASE_TEMPLATE("selection in place and neighbours hold for narrow and misaligned elements", T, uint8_t,
                   int16_t, uint32_t) {
    for (const size_t n : {size_t{1}, size_t{17}, size_t{4097}, scaled(1300003)}) {
        CAPTURE(n);
        auto whole = random_values<T>(n + 3);
        for (size_t i = 0; i < whole.size(); ++i)
            whole[i] = T(i < n / 3 ? i : size_t(whole[i]) % 3); // nothing is dropped at first
        for (const size_t offset : {0U, 3U}) {
            const std::vector host(&whole[offset], &whole[offset] + n);
            const auto check = [&](const auto& on_device, const auto& on_host) {
                auto expected = host;
                expected.erase(on_host(expected.begin(), expected.end()), expected.end());
                const auto part = mk::vector(whole).slice(offset, n);
                REQUIRE(part.slice(0, on_device(part)).to_host() == expected);
            };
            const auto is_zero = [](auto x) { return x == 0; };
            check([&](auto r) { return mk::remove_if(r, is_zero); },
                  [&](auto first, auto last) { return std::remove_if(first, last, is_zero); });
            check([](auto r) { return mk::unique(r); },
                  [](auto first, auto last) { return std::unique(first, last); });
            check([&](auto r) { return mk::adjacent_difference(r, r), n; },
                  [](auto first, auto last) { return std::adjacent_difference(first, last, first); });
            check([&](auto r) { return mk::adjacent_difference(mk::reversed(r), r), n; },
                  [](auto first, auto last) {
                      return std::reverse(first, last), std::adjacent_difference(first, last, first);
                  });
            // Its output differs from what it reads, so a neighbour must not be overwritten early.
            check([](auto r) { return mk::unique_copy(mk::cast<T>(r + 1), r); },
                  [](auto first, auto last) {
                      return std::unique(first,
                                         std::transform(first, last, first, [](T x) { return T(x + 1); }));
                  });
            check(
                [&](auto r) {
                    return r = mk::map(mk::counting(n), [=](auto i) { return r[mk::min(i + 2U, n - 1)]; }), n;
                },
                [&](auto first, auto last) {
                    return std::ranges::copy(
                               tabulate(n, [&](size_t i) { return host[std::min(i + 2, n - 1)]; }), first),
                           last;
                });
        }
    }
}

TEST_CASE("selection in place needs no copy where groups can wait for one another") {
    mk::vector<int> v = mk::counting<int>(scaled(1000000)) / 3;
    const uint64_t before = mk::stats().allocated_bytes;
    const size_t kept = mk::unique(v);
    CHECK(mk::remove_if(v.slice(0, kept), [](auto x) { return x > 9; }) == 10);
    CHECK((mk::stats().allocated_bytes - before < v.size()) ==
          mk::skeleton::schedule_of(v.queue()).chains_groups);
}

TEST_CASE("reduce_by_key folds each run") {
    const size_t n = scaled(70001);
    const auto keys = tabulate(n, [](size_t i) { return int(i < 500 ? i / 3 : 1000 + i / 9001); });
    const auto values = random_values<uint8_t>(n);
    std::vector<int> run_keys;
    std::vector<uint32_t> run_sums;
    for (size_t i = 0; i < n; ++i) {
        if (i == 0 || keys[i] != keys[i - 1]) {
            run_keys.push_back(keys[i]);
            run_sums.push_back(0);
        }
        run_sums.back() += values[i];
    }
    mk::vector<int> in_place(keys);
    mk::vector<uint32_t> sums(run_sums.size());
    CHECK(mk::reduce_by_key(in_place, mk::vector(values), in_place, sums) == run_keys.size());
    CHECK(in_place.slice(0, run_keys.size()).to_host() == run_keys);
    CHECK(sums.to_host() == run_sums);
    check_error([&] { mk::reduce_by_key(mk::vector(keys), mk::vector(values), in_place, sums.slice(0, 1)); },
                {"too small"});
}

TEST_CASE("reduce_by_key keeps the order within a run, and its first key, wherever tiles end") {
    // Keys are equal if they share their upper bits. A value is the map x -> first * x + second.
    using step = std::pair<uint32_t, uint32_t>;
    const auto then = [](auto f, auto g) {
        return mk::make<step>(f.first * g.first, f.second * g.first + g.second);
    };
    for (const size_t n : {size_t{1}, size_t{1023}, size_t{1024}, size_t{1025}, size_t{2048}, size_t{4096},
                           scaled(1'200'128), scaled(1'200'129)}) {
        for (const unsigned mean_length : {1U, 3U, 5000U}) {
            CAPTURE(n);
            CAPTURE(mean_length);
            const auto noise = random_values<uint32_t>(n, mean_length);
            uint32_t run = 0;
            const auto keys = tabulate(
                n, [&](size_t i) { return (run += noise[i] % mean_length == 0) * 4 + noise[i] / 7 % 4; });
            const auto values = tabulate(n, [&](size_t i) { return step(noise[i] | 1U, uint32_t(i)); });
            std::vector<uint32_t> run_keys;
            std::vector<step> folds;
            for (size_t i = 0; i < n; ++i) {
                if (i == 0 || keys[i] / 4 != keys[i - 1] / 4) {
                    run_keys.push_back(keys[i]);
                    folds.emplace_back(1, 0);
                }
                folds.back() = {folds.back().first * values[i].first,
                                folds.back().second * values[i].first + values[i].second};
            }
            const auto upload = [&](const auto& f) {
                const size_t offset = mean_length == 3 ? 3 : 0;
                auto part = mk::vector<uint32_t>(offset + n).slice(offset, n);
                mk::copy(tabulate(n, f), part);
                return part;
            };
            const auto first = upload([&](size_t i) { return values[i].first; });
            const auto second = upload([&](size_t i) { return values[i].second; });

            mk::vector<uint32_t> keys_out(n);
            mk::vector<step> folds_out(n);
            const auto steps = mk::map(first, second, [](auto a, auto b) { return mk::make<step>(a, b); });
            REQUIRE(mk::reduce_by_key(upload([&](size_t i) { return keys[i]; }), steps, keys_out, folds_out,
                                      then, [](auto a, auto b) { return a / 4 == b / 4; }) == folds.size());
            run_keys.resize(n);
            folds.resize(n);
            REQUIRE(keys_out.to_host() == run_keys);
            REQUIRE(folds_out.to_host() == folds);
        }
    }
}

TEST_CASE("reduce_by_key gives its operator nothing but values and their folds") {
    // With a zero, this would never end.
    const auto gcd = [](auto x, auto y) {
        mk::var<int> a = x;
        mk::var<int> b = y;
        mk::while_([&] { return a != b; }, [&] { mk::if_(a > b, [&] { a -= b; }).else_([&] { b -= a; }); });
        return a;
    };
    for (const size_t n : {size_t{3}, 3 * scaled(14000)}) {
        const auto index = mk::counting<int>(n);
        mk::vector<int> keys(n / 3);
        mk::vector<int> folds(n / 3);
        CHECK(mk::reduce_by_key(index / 3, 12 + index % 3 * 6, keys, folds, gcd) == n / 3);
        CHECK(folds.to_host() == std::vector(n / 3, 6));
    }
}

TEST_CASE("reduce_by_key sums floats alike on every run, over short runs and long") {
    const size_t n = scaled(1'500'000);
    const auto host_keys = tabulate(n, [&](size_t i) { return int(i < n / 3 ? i / 5 : n + i / 100'003); });
    const auto host = random_values<double>(n);
    std::vector<double> expected;
    for (size_t i = 0; i < n; ++i)
        (i == 0 || host_keys[i] != host_keys[i - 1] ? expected.emplace_back() : expected.back()) += host[i];
    const mk::vector<int> keys(host_keys);
    const mk::vector<double> values(host);
    const auto sums = [&] {
        mk::vector<double> out(expected.size());
        CHECK(mk::reduce_by_key(keys, values, mk::vector<int>(out.size()), out) == out.size());
        return out.to_host();
    };
    const std::vector<double> first = sums();
    CHECK(std::ranges::equal(first, expected, [](double a, double b) { return std::abs(a - b) < 1e-8; }));
    for (int round = 0; round < 3; ++round)
        CHECK(sums() == first);
}

TEST_CASE("reduce_by_key folds values in place, and wide ones") {
    const size_t n = scaled(50001);
    const auto keys = mk::counting<int>(n) / 3;
    mk::vector<int> keys_out(n);
    mk::vector<int> values = mk::counting<int>(n);
    const size_t runs = (n + 2) / 3;
    const auto run_sum = [&](size_t k) {
        return int(3 * k + (3 * k + 1 < n ? 3 * k + 1 : 0) + (3 * k + 2 < n ? 3 * k + 2 : 0));
    };
    using wide = mk::vec<float, 16>;
    mk::vector<wide> wide_sums(n);
    CHECK(mk::reduce_by_key(keys, mk::map(values, [](auto x) { return wide{} + mk::cast<float>(x); }),
                            keys_out, wide_sums) == runs);
    CHECK(mk::map(wide_sums.slice(0, runs), [](auto x) {
              return mk::cast<int>(mk::swizzle<15>(x));
          }).to_host() == tabulate(runs, run_sum));
    CHECK(mk::reduce_by_key(keys, values, keys_out, values) == runs);
    CHECK(values.slice(0, runs).to_host() == tabulate(runs, run_sum));
}

TEST_SUITE_END();
