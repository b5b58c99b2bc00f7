#include "random_expressions.hpp"
#include "support.hpp"

TEST_SUITE_BEGIN("algorithms");

TEST_CASE("random expressions agree with the host, widened and not") {
    for (uint64_t seed = 0; seed < 6; ++seed) {
        const std::string difference = check_random_expressions(seed, 30);
        CHECK_MESSAGE(difference.empty(), "seed ", seed, ": ", difference);
    }
}

TEST_CASE("scan, selection and sort agree with the host on random windows") {
    std::mt19937 engine(7);
    for (int round = 0; round < 40; ++round) {
        const size_t size = engine() % scaled(size_t{1} << engine() % 19);
        const auto offset = std::ptrdiff_t(engine() % 9);
        const int limit = 1 << engine() % 31;
        CAPTURE(round);
        std::vector<int> host = random_values<int>(size + 9, unsigned(engine()));
        for (int& x : host)
            x %= limit;
        mk::vector<int> v(host);
        const auto window = v.slice(size_t(offset), size);
        const std::span part(host.begin() + offset, size);
        const auto is_small = [limit](auto x) { return x < limit / 4; };
        const auto larger = [](auto a, auto b) { return mk::max(a, b); };
        if (round % 3 == 0) {
            mk::inclusive_scan(window, window, larger);
            std::partial_sum(part.begin(), part.end(), part.begin(), larger);
        } else if (round % 3 == 1) {
            mk::partition(window, is_small);
            std::stable_partition(part.begin(), part.end(), is_small);
        } else {
            mk::sort(window);
            std::sort(part.begin(), part.end());
        }
        REQUIRE(v.to_host() == host);
    }
}

TEST_SUITE_END();
