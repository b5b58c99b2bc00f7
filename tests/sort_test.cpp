#include "support.hpp"

namespace {

template <class T, class Compare = std::less<>>
std::vector<T> stably_sorted(std::vector<T> values, const Compare& compare = {}) {
    std::stable_sort(values.begin(), values.end(), compare);
    return values;
}

} // namespace

TEST_SUITE_BEGIN("algorithms");

TEST_CASE("both sorts agree with the standard library around every tile boundary") {
    const auto by_high_bits = [](auto a, auto b) { return a >> 20 < b >> 20; };
    for (const size_t n : tile_edges()) {
        CAPTURE(n);
        const auto host = random_values<int>(n, unsigned(n));
        mk::vector<int> v(host);
        mk::sort(v, by_high_bits);
        REQUIRE(v.to_host() == stably_sorted(host, by_high_bits));
        mk::sort(v);
        REQUIRE(v.to_host() == stably_sorted(host));
    }
}

TEST_CASE_TEMPLATE("numbers sort in either direction, also when they are sorted or few-valued", T, int8_t,
                   uint16_t, uint64_t, double) {
    for (const bool few : {false, true}) {
        auto host = random_values<T>(scaled(90001));
        for (T& x : host)
            x = few ? T(int64_t(x) % 3) : x;
        mk::vector<T> v(host);
        std::vector<uint32_t> order = sequence<uint32_t>(host.size());
        std::ranges::stable_sort(order, std::greater<>{}, [&](uint32_t i) { return host[i]; });
        CHECK(mk::argsort<uint32_t>(v, std::greater<>{}).to_host() == order);
        CHECK(v.to_host() == host);
        for (int again = 0; again < 2; ++again) {
            mk::sort(v.begin(), v.end(), std::greater<>{});
            CHECK(v.to_host() == stably_sorted(host, std::greater<>{}));
        }
        mk::sort(v, std::less<T>{});
        CHECK(v.to_host() == stably_sorted(host));
    }
}

TEST_CASE("NaNs go last in either direction, and zeros keep their order") {
    const mk::vector<float> v{nan_value, 0.0F, infinity, -0.0F, -nan_value, -infinity, 0.0F, -1e-42F};
    CHECK(mk::argsort<uint32_t>(v).to_host() == std::vector<uint32_t>{5, 7, 1, 3, 6, 2, 0, 4});
    CHECK(mk::argsort<uint32_t>(v, std::greater<>{}).to_host() ==
          std::vector<uint32_t>{2, 1, 3, 6, 7, 5, 0, 4});
}

TEST_CASE("sort_by_key is stable, with struct values, in one copy and a little") {
    const size_t n = scaled(300007);
    auto host = tabulate(n, [keys = random_values<int16_t>(n)](size_t i) {
        return padded{1, double(i), keys[i]};
    });
    mk::vector<padded> values(host);
    mk::vector<int16_t> keys = mk::map(values, [](auto x) { return x.count; });
    const uint64_t before = mk::stats().allocated_bytes;
    SUBCASE("by radix") {
        mk::sort_by_key(keys, values);
    }
    SUBCASE("by merging") {
        mk::sort_by_key(keys, values, [](auto a, auto b) { return a < b; });
    }
    CHECK(double(mk::stats().allocated_bytes - before) < 1.15 * double(n * (2 + sizeof(padded))));
    host = stably_sorted(host, [](padded a, padded b) { return a.count < b.count; });
    CHECK(values.to_host() == host);
    CHECK(keys.to_host() == tabulate(n, [&](size_t i) { return host[i].count; }));
    check_error([&] { mk::sort_by_key(keys.slice(0, 5), values); }, {"mismatched"});
}

TEST_CASE("views and host data sort") {
    mk::vector<int> v{5, 0, 3, 0, 4, 0, 1};
    mk::sort(mk::reversed(mk::strided(v, 2)));
    CHECK(v.to_host() == std::vector{5, 0, 4, 0, 3, 0, 1});
    std::vector<int> host = random_values<int>(1000);
    const std::vector<int> expected = stably_sorted(host);
    mk::sort(host);
    CHECK(host == expected);
}

TEST_CASE("one element, or none, is in order already") {
    mk::vector<int> one{5};
    CHECK(mk::argsort(one).to_host() == std::vector<size_t>{0});
    CHECK(mk::argsort(mk::vector<int>()).empty());
    CHECK(mk::argsort(std::vector{3, 1}, [](auto a, auto b) { return a < b; }).to_host() ==
          std::vector<size_t>{1, 0});
    CHECK(mk::argmax(one) == 0);
    check_error([&] { mk::sort_by_key(one, mk::vector<int>(2)); }, {"1", "2"});
}

TEST_CASE("a comparator that is no order still gives a permutation") {
    const auto host = sequence<uint32_t>(scaled(600011));
    for (const uint32_t mask : {0U, 1U << 20U}) {
        mk::vector<uint32_t> v(host);
        mk::sort(v, [mask](auto a, auto b) { return ((a * 2654435761U ^ b * 40503U) & mask) == 0U; });
        CHECK(stably_sorted(v.to_host()) == host);
    }
}

TEST_CASE("merge is stable") {
    const auto by_tens = [](auto a, auto b) { return a / 10 < b / 10; };
    for (const auto& [left, right] :
         {std::pair<size_t, size_t>{0, 5}, {5, 0}, {scaled(40001), 777}, {1, scaled(30000)}}) {
        const auto a = stably_sorted(random_values<int16_t>(left, 1), by_tens);
        const auto b = stably_sorted(random_values<int16_t>(right, 2), by_tens);
        std::vector<int16_t> expected(left + right);
        std::merge(a.begin(), a.end(), b.begin(), b.end(), expected.begin(), by_tens);
        mk::vector<int16_t> out(left + right);
        mk::copy(a, out);
        mk::merge(out.slice(0, left), mk::vector(b), out, by_tens);
        CHECK(out.to_host() == expected);
    }
}

TEST_CASE("merge is stable whatever the length of the stretches that come from one range") {
    const auto by_key = [](auto a, auto b) { return a >> 20 < b >> 20; };
    const size_t n = scaled(30011);
    for (const uint32_t keys : {1U, 7U, 200U, 800U, 1700U, 4000U}) {
        CAPTURE(keys);
        const auto run = [&](uint32_t side) {
            const auto noise = random_values<uint32_t>(n, side + 1);
            return stably_sorted(
                tabulate(n, [&](size_t i) { return noise[i] % keys << 20U | side << 19U | uint32_t(i); }),
                by_key);
        };
        const auto a = run(0);
        const auto b = run(1);
        std::vector<uint64_t> expected(2 * n);
        std::merge(a.begin(), a.end(), b.begin(), b.end(), expected.begin(), by_key);
        const mk::vector<uint64_t> backwards(std::vector<uint64_t>(b.rbegin(), b.rend()));
        mk::vector<uint64_t> out(2 * n);
        mk::merge(mk::vector(a), mk::reversed(backwards), out, by_key);
        CHECK(out.to_host() == expected);
    }
}

namespace {

/// Adds up what is stored at each position.
struct tallied : mk::view_base<tallied, int> {
    explicit tallied(mk::vector<int>& of) : base(of.view()) {}
    [[nodiscard]] size_t size() const { return base.size(); }
    [[nodiscard]] mk::val<int> load(const mk::position& i) const { return base.load(i); }
    void store(const mk::position& i, const mk::val<int>& x) const { mk::atomic_add(base[i], x); }

    mk::vector_view<int> base;
};

} // namespace

TEST_CASE("merge stores each element once") {
    const mk::vector<int> evens(tabulate(4000, [](size_t i) { return int(i / 10 * 2); }));
    mk::vector<int> out(8000);
    mk::merge(evens, evens + 1, tallied(out));
    CHECK(out.to_host() == tabulate(8000, [](size_t i) { return int(i / 10); }));
}

TEST_CASE("a merge of ranges that are not sorted loses no element") {
    const auto host = random_values<int>(scaled(50021));
    const mk::vector<int> v(host);
    mk::vector<int> out(host.size());
    mk::merge(v.slice(0, v.size() / 3), v.slice(v.size() / 3, v.size() - v.size() / 3), out);
    CHECK(stably_sorted(out.to_host()) == stably_sorted(host));
}

TEST_CASE("keys that agree in some of their bytes are sorted by the rest") {
    const auto noise = random_values<uint64_t>(scaled(150001));
    for (const uint64_t mask : {0xFFUL, 0xFF0000UL, 0x100000000UL, 0xFFFF00000000FF00UL, 0UL}) {
        CAPTURE(mask);
        auto host = tabulate(noise.size(), [&](size_t i) {
            return (noise[i] * 0x9E3779B97F4A7C15U & mask) | 0x1010101010101010U;
        });
        host.back() ^= 0x400000; // one late key differs in a further byte
        mk::vector<uint64_t> v(host);
        mk::vector<uint64_t> compared(host);
        mk::sort(v);
        mk::sort(compared, [](auto a, auto b) { return a < b; });
        std::ranges::sort(host);
        CHECK(v.to_host() == host);
        CHECK(compared.to_host() == host);
    }
}

TEST_CASE("keys with few values, some rare, keep their order through every pass") {
    const size_t n = scaled(100003);
    const auto noise = random_values<uint32_t>(n);
    const auto keys =
        tabulate(n, [&](size_t i) { return (noise[i] % 1000 == 0 ? noise[i] : noise[i] % 7) * 0x9E3779B9U; });
    std::vector<size_t> order = sequence<size_t>(n);
    std::ranges::stable_sort(order, {}, [&](size_t i) { return keys[i]; });
    CHECK(mk::argsort(mk::vector(keys)).to_host() == order);
}

TEST_SUITE_END();
