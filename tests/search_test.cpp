#include "support.hpp"

TEST_SUITE_BEGIN("algorithms");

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
