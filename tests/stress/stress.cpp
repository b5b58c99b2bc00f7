// Checks that take too long for every run of the tests. `stress expressions FIRST_SEED PROGRAMS` takes a
// share of the random expressions; the other arguments name a check.

#include "../random_expressions.hpp"

#include <metakern/metakern.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <thread>

namespace {

namespace fs = std::filesystem;
namespace mk = metakern;

void expect(bool holds, const std::string& what) {
    if (!holds)
        throw std::runtime_error(what);
}

void expressions(std::uint64_t first_seed, std::uint64_t programs) {
    for (std::uint64_t seed = first_seed; seed < first_seed + programs; ++seed) {
        const std::string difference = check_random_expressions(seed, 100);
        expect(difference.empty(), "seed " + std::to_string(seed) + ": " + difference);
    }
}

void beyond_32_bits() {
    constexpr std::size_t size = (std::size_t{1} << 32U) + 1000;
    mk::vector<std::uint8_t> v(size, 1);
    mk::iota(v.slice(size - 100, 100), 2);
    expect(mk::sum(v) == size + 5050, "sum");
    expect(mk::count_if(v, [](auto x) { return x == 1; }) == size - 100, "count_if");
    expect(mk::argmax(v) == size - 1, "argmax");
    mk::vector<std::uint8_t> kept(100);
    expect(mk::copy_if(v, kept, [](auto x) { return x > 1; }) == 100 && kept.at(99) == 101, "copy_if");
    mk::reverse(v);
    expect(v.at(0) == 101 && v.at(99) == 2 && mk::sum(v.slice(100, size - 100)) == size - 100, "reverse");
    mk::inclusive_scan(v, v);
    expect(v.at(size - 1) == std::uint8_t(size + 5050), "inclusive_scan");
}

/// A new context has nothing in memory, so it reads the entry as a new process would.
void damaged_entries() {
    const fs::path folder = std::getenv("METAKERN_CACHE_DIR");
    const auto builds_for_sum = [] {
        const std::uint64_t before = mk::stats().builds;
        expect(mk::sum(mk::vector<int>(mk::queue(mk::default_device()), {1, 2, 3})) == 6, "sum");
        mk::flush_cache();
        return mk::stats().builds - before;
    };
    expect(builds_for_sum() == 1, "the cache folder must start empty");
    const fs::path entry = *fs::directory_iterator(folder);
    std::mt19937 engine(1);
    for (int round = 0; round < 1000; ++round) {
        std::string bytes = (std::ostringstream() << std::ifstream(entry, std::ios::binary).rdbuf()).str();
        const std::size_t at = engine() % bytes.size();
        if (round % 3 == 0)
            bytes.resize(at);
        else if (round % 3 == 1)
            bytes[at] = char(bytes[at] ^ 1 << engine() % 8);
        else
            bytes.insert(at, 1 + engine() % 64, char(engine()));
        std::ofstream(entry, std::ios::binary) << bytes;
        expect(builds_for_sum() == 1, "a damaged entry was loaded");
        expect(builds_for_sum() == 0, "a damaged entry was not replaced");
    }
}

/// Kernels whose groups wait for one another must not hang or vary while other work competes for the device.
void look_back() {
    const auto noise = [](auto i) { return mk::cast<std::uint32_t>(i * 0x9E3779B97F4A7C15U >> 40U); };
    const mk::vector<std::uint32_t> keys = mk::map(mk::counting(3'000'017), noise);
    const mk::vector<float> values = keys * 0x1p-24F - 0.5F;
    const std::jthread rival([&](const std::stop_token& stop) {
        const mk::queue q(mk::default_device());
        for (mk::vector<std::uint32_t> own(q, keys); !stop.stop_requested(); q.finish()) {
            mk::inclusive_scan(own, own);
            mk::sort(own);
        }
    });
    const auto results = [&] {
        mk::vector<float> sums(values.size(), mk::uninitialized);
        mk::inclusive_scan(values, sums);
        mk::vector<std::uint32_t> kept(keys.size());
        mk::copy_if(keys, kept, [](auto x) { return x % 3U == 0U; });
        mk::vector<std::uint32_t> sorted = keys;
        mk::sort(sorted);
        mk::vector<std::uint32_t> run_keys(keys.size());
        mk::vector<float> run_sums(keys.size());
        mk::reduce_by_key(sorted >> 14, values, run_keys, run_sums);
        return std::tuple(std::move(sums), std::move(kept), std::move(sorted), std::move(run_sums));
    };
    const auto first = results();
    std::vector<std::uint32_t> host = keys.to_host();
    const std::vector<float> sums = get<0>(first).to_host();
    double total = 0;
    for (std::size_t i = 0; i < host.size(); ++i) {
        total += host[i] * 0x1p-24 - 0.5;
        expect(std::abs(sums[i] - total) <= 1e-6 * double(i + 1), "scan");
    }
    std::vector<std::uint32_t> kept(host.size());
    std::ranges::copy_if(host, kept.begin(), [](std::uint32_t x) { return x % 3 == 0; });
    expect(get<1>(first).to_host() == kept, "copy_if");
    std::ranges::sort(host);
    expect(get<2>(first).to_host() == host, "sort");
    for (int round = 0; round < (mk::default_device().type() == mk::device_type::gpu ? 10000 : 100);
         ++round) {
        const auto again = results();
        expect(mk::equal(get<0>(first), get<0>(again)) && mk::equal(get<1>(first), get<1>(again)) &&
                   mk::equal(get<2>(first), get<2>(again)) && mk::equal(get<3>(first), get<3>(again)),
               "a result changed");
    }
}

} // namespace

int main(int argc, char** argv) try {
    const std::string check = argc > 1 ? argv[1] : "";
    if (check == "expressions" && argc == 4)
        expressions(std::stoull(argv[2]), std::stoull(argv[3]));
    else if (check == "beyond_32_bits")
        beyond_32_bits();
    else if (check == "damaged_entries")
        damaged_entries();
    else if (check == "look_back")
        look_back();
    else
        expect(false, "no such check");
    std::printf("%s: ok\n", check.c_str());
} catch (const std::exception& failure) {
    std::printf("FAILED: %s\n", failure.what());
    return 1;
}
