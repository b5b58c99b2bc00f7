// Arrays of structs, which a CPU deals out into a vector for each field.

#include "support.hpp"

struct flags {
    bool seen;
    int8_t step;
    friend bool operator==(const flags&, const flags&) = default;
};
METAKERN_STRUCT(flags, seen, step)

/// 12 bytes: a nested struct and a short share a word.
struct reading {
    float level;
    flags state;
    int16_t count;
    uint32_t id;
    friend bool operator==(const reading&, const reading&) = default;
};
METAKERN_STRUCT(reading, level, state, count, id)

namespace {

std::vector<reading> readings(size_t n) {
    const std::vector<int> noise = random_values<int>(n);
    return tabulate(n, [&](size_t i) {
        return reading{float(noise[i] % 999),
                       {noise[i] % 3 == 0, int8_t(noise[i] >> 3)},
                       int16_t(noise[i] >> 9),
                       uint32_t(i)};
    });
}

constexpr auto advance = [](auto x) {
    return mk::make<reading>(x.level * 0.5F + x.count, mk::make<flags>(!x.state.seen, x.state.step - 1),
                             x.state.step, x.id + x.state.seen);
};

} // namespace

TEST_SUITE_BEGIN("algorithms");

TEST_CASE("a padded struct survives reverse") {
    static_assert(sizeof(padded) == 24);
    const auto host = tabulate(301, [](size_t i) { return padded{int8_t(i), 0.5 * double(i), int16_t(-i)}; });
    mk::vector<padded> v(host);
    mk::reverse(v);
    CHECK(v.to_host() == std::vector(host.rbegin(), host.rend()));
}

TEST_CASE_TEMPLATE("structs of any size are written whole, forwards and backwards", T,
                   std::tuple<uint8_t, uint8_t, uint8_t>, std::tuple<int16_t, int16_t, int16_t>,
                   std::pair<float, int>, std::tuple<int, float, int16_t>, std::tuple<double, int8_t, double>,
                   std::tuple<double, double, double, int64_t>,
                   std::tuple<int, int, int, int, int, int, int, int, int>) {
    const auto numbered = [](auto i, const auto& make) {
        return [&]<size_t... K>(std::index_sequence<K...> /*fields*/) {
            return make(mk::cast<std::tuple_element_t<K, T>>((i + K) % 127)...);
        }
        (std::make_index_sequence<std::tuple_size_v<T>>{});
    };
    const auto on_host = [&](size_t i) { return numbered(i, [](auto... x) { return T(x...); }); };
    const auto on_device = [&](auto i) { return numbered(i, [](auto... x) { return mk::make<T>(x...); }); };
    for (const size_t n : {size_t{31}, scaled(20003)}) {
        mk::vector<T> whole(n + 4);
        auto part = whole.slice(3, n);
        mk::transform(mk::counting(n), mk::reversed(part), on_device);
        mk::reverse(part);
        const std::vector<T> result = whole.to_host();
        size_t wrong = 0;
        for (size_t i = 0; i < n + 4; ++i)
            wrong += result[i] != (i < 3 || i == n + 3 ? T{} : on_host(i - 3));
        CHECK(wrong == 0);
    }
}

TEST_CASE("each field keeps its sign and place, also beyond the cache and in the host's memory") {
    for (const size_t n : {size_t{1003}, scaled(3000003)}) {
        const std::vector<reading> host = readings(n + 2);
        const auto expected = tabulate(n, [&](size_t i) { return advance(host[n + 1 - i]); });
        const mk::vector<reading> in(host);
        mk::vector<reading> out(n + 5);
        mk::transform(mk::reversed(in).slice(0, n), out.slice(5, n), advance);
        CHECK(out.slice(5, n).to_host() == expected);
        for (const size_t first : {0, 1, 2}) {
            std::vector<reading> result(n + first);
            mk::transform(mk::reversed(in).slice(0, n), std::span(result).subspan(first), advance);
            CHECK(std::ranges::equal(std::span(result).subspan(first), expected));
        }
    }
}

TEST_CASE("a step of one that is an argument moves structs lane by lane") {
    const std::vector<reading> host = readings(1003);
    mk::vector<reading> out(host.size());
    mk::transform(mk::strided(mk::vector(host), 1), mk::strided(out, 1), advance);
    CHECK(out.to_host() == tabulate(host.size(), [&](size_t i) { return advance(host[i]); }));
}

TEST_CASE("structs in memory are folded and scanned in order") {
    const std::vector<uint32_t> noise = random_values<uint32_t>(scaled(70001));
    const auto host = tabulate(noise.size(), [&](size_t i) { return as_mat2(noise[i]); });
    std::vector<mat2> expected(host.size());
    std::partial_sum(host.begin(), host.end(), expected.begin(), times);
    mk::vector<mat2> v(host);
    CHECK(mk::reduce(v, mat2{1, 0, 0, 1}, times) == expected.back());
    mk::inclusive_scan(v, v, times);
    CHECK(v.to_host() == expected);
}

TEST_SUITE_END();
