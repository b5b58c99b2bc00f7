#include "support.hpp"

#include <metakern/skeleton.hpp>

TEST_SUITE_BEGIN("algorithms");

TEST_CASE("scans agree with the standard library around every tile boundary") {
    const auto host = random_values<uint32_t>(tile_edges().back());
    const mk::vector<uint32_t> v(host);
    for (const size_t n : tile_edges()) {
        CAPTURE(n);
        std::vector<uint32_t> expected(n + 1);
        mk::vector<uint32_t> out(n + 1);
        std::inclusive_scan(host.begin(), host.begin() + std::ptrdiff_t(n), expected.begin());
        mk::inclusive_scan(v.slice(0, n), out);
        REQUIRE(out.to_host() == expected);
        std::exclusive_scan(expected.begin() + 1, expected.end(), expected.begin() + 1, 7U);
        mk::exclusive_scan(out.begin() + 1, out.end(), out.begin() + 1, 7U);
        REQUIRE(out.to_host() == expected);
    }
}

TEST_CASE("a scan accumulates in the type of its output") {
    mk::vector<uint32_t> out(300);
    mk::inclusive_scan(mk::vector<uint8_t>(300, 1), out);
    CHECK(out.to_host() == sequence<uint32_t>(300, 1));
    check_error([&] { mk::inclusive_scan(mk::counting<int>(301), out); }, {"too small"});
}

TEST_CASE("a scan keeps the order of an operator that does not commute") {
    const auto seeds = random_values<uint32_t>(scaled(200003));
    auto expected = tabulate(seeds.size(), [&](size_t i) { return as_mat2(seeds[i]); });
    mk::vector<mat2> v(expected);
    std::partial_sum(expected.begin(), expected.end(), expected.begin(), times);
    mk::inclusive_scan(v, v, times);
    CHECK(v.to_host() == expected);

    const auto later_nonzero = [](auto a, auto b) { return mk::select(b != 0, b, a); };
    auto sparse = tabulate(seeds.size(), [&](size_t i) { return seeds[i] % 3000 == 0 ? int64_t(i) : 0; });
    mk::vector<int64_t> filled(sparse);
    std::partial_sum(sparse.begin(), sparse.end(), sparse.begin(), later_nonzero);
    mk::inclusive_scan(filled, filled, later_nonzero);
    CHECK(filled.to_host() == sparse);
}

TEST_CASE("a float scan has the same bits on every run, and needs little scratch") {
    const auto host = random_values<float>(scaled(6'000'011));
    const mk::vector<float> v(host);
    mk::vector<float> out(host.size());
    mk::inclusive_scan(v, out);
    const std::vector<float> first = out.to_host();
    CHECK(std::abs(first.back() - std::accumulate(host.begin(), host.end(), 0.0)) < 1);
    for (int run = 0; run < 3; ++run) {
        const uint64_t before = mk::stats().allocated_bytes;
        mk::inclusive_scan(v, out);
        CHECK(mk::stats().allocated_bytes - before < host.size() * sizeof(float) / 100);
        REQUIRE(out.to_host() == first);
    }
}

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

TEST_CASE("a clamped index that wraps around is read lane by lane") {
    const mk::vector<float> v(sequence<float>(100));
    const auto index = [](auto i) { return mk::max(i - size_t{1}, size_t{2}) + size_t{1}; };
    const mk::vector<float> read = mk::map(mk::counting(64), [&](auto i) { return mk::floor(v[index(i)]); });
    CHECK(read.to_host() == tabulate(64, [&](size_t i) { return float(index(i)); }));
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
    check_error([&] { mk::histogram(mk::vector<float>(1), counts, 1, 1); }, {"low < high"});
}

TEST_CASE("searches agree with the standard library") {
    const auto host = tabulate(5003, [](size_t i) { return float(int(i / 3)); });
    mk::vector<float> v(host);
    CHECK(mk::find_if(v, [](auto x) { return x > 1000; }) == 3003);
    CHECK(mk::find_if(v.begin(), v.begin() + 9, [](auto x) { return x > 1000; }) == 9);
    CHECK(mk::equal(v, host));
    CHECK(!mk::equal(v.begin(), v.end() - 1, v.begin() + 1));
    CHECK(!mk::equal(v.begin(), v.end(), v.begin(), v.end() - 1));
    CHECK(mk::is_sorted(v));
    CHECK(!mk::is_sorted(mk::vector<float>{1, nan_value, 2}));
    CHECK(mk::is_sorted(mk::vector<float>{1, 2, nan_value}));
    const mk::vector<float> wanted{-1, 0, 7.5F, 8, 1667, 9999};
    mk::vector<int> places(6);
    mk::lower_bound(v, wanted, places);
    CHECK(places.to_host() == std::vector{0, 0, 24, 24, 5001, 5003});
    mk::upper_bound(v.begin(), v.end(), wanted.begin(), wanted.end(), places.begin());
    CHECK(places.to_host() == std::vector{0, 3, 24, 27, 5003, 5003});
}

TEST_CASE("bounds are found in sorted ranges of any length, for many values at once") {
    const auto wanted = tabulate(203, [](size_t i) { return i == 77 ? nan_value : float(i) / 2 - 1; });
    const auto nans_last = [](float a, float b) { return a < b || (std::isnan(b) && !std::isnan(a)); };
    mk::vector<size_t> places(wanted.size());
    for (const size_t n : {0, 1, 2, 3, 4, 5, 7, 8, 9, 255, 256, 257}) {
        CAPTURE(n);
        const auto host = tabulate(n, [&](size_t i) { return i > 250 ? nan_value : float(int(i / 3)); });
        const mk::vector<float> sorted(host);
        mk::lower_bound(sorted, wanted, places);
        CHECK(places.to_host() == tabulate(wanted.size(), [&](size_t i) {
                  return size_t(std::ranges::lower_bound(host, wanted[i], nans_last) - host.begin());
              }));
        mk::upper_bound(sorted, wanted, places);
        CHECK(places.to_host() == tabulate(wanted.size(), [&](size_t i) {
                  return size_t(std::ranges::upper_bound(host, wanted[i], nans_last) - host.begin());
              }));
    }
}

TEST_SUITE_END();
