#include "support.hpp"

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

TEST_SUITE_END();
