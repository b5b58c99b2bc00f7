// Every rank holds the whole input on the host, and gives the library its own part.

#define DOCTEST_CONFIG_IMPLEMENT
#include "../support.hpp"

#include <metakern/mpi.hpp>

namespace {

size_t bytes_sent = 0;

/// Uneven parts, of which the second is empty.
struct split {
    template <class T>
    [[nodiscard]] std::vector<T> own(const std::vector<T>& all) const {
        const auto start = [&](size_t rank) {
            const size_t filled = rank == 2 && ranks.size() > 2 ? 1 : rank;
            return all.begin() + std::ptrdiff_t(all.size() * filled * filled / (ranks.size() * ranks.size()));
        };
        return {start(ranks.rank()), start(ranks.rank() + 1)};
    }
    template <class T>
    [[nodiscard]] mk::vector<T> part(const std::vector<T>& all) const {
        return {ranks.queue(), own(all)};
    }

    mk::mpi::communicator ranks;
};

} // namespace

// MPI's profiling interface lets a program stand in for any of its calls.
int MPI_Allgather(const void* from, int from_count, MPI_Datatype from_type, void* to, int count,
                  MPI_Datatype type, MPI_Comm ranks) { // NOLINT
    bytes_sent += size_t(count);
    return PMPI_Allgather(from, from_count, from_type, to, count, type, ranks);
}

TEST_CASE_FIXTURE(split, "each rank takes a device by its place on the node") {
    const std::vector<mk::device> all = mk::devices();
    CHECK(ranks.gather([&] { return std::ranges::count(all, ranks.queue().device()) == 1; }) ==
          std::vector(ranks.size(), true));
    if (all.size() == 2 && all[0].type() == all[1].type())
        CHECK(ranks.queue().device() == all[ranks.rank() % 2]);
}

TEST_CASE_FIXTURE(split, "sums and statistics cover every part, and send a constant number of bytes") {
    std::vector<size_t> sent;
    for (const size_t n : {3, 100003}) {
        auto host = random_values<float>(n);
        long double total = 0;
        long double squares = 0;
        for (float& x : host)
            total += x += 23000;
        for (const float x : host)
            squares += (x - total / n) * (x - total / n);
        const mk::vector<float> v = part(host);
        bytes_sent = 0;
        CHECK(std::abs(mk::mpi::sum(ranks, v) - total) <= 1e-6 * total);
        sent.push_back(bytes_sent);
        const auto sqr_sum = doctest::Approx(double(squares + total * total / n)).epsilon(1e-6);
        CHECK(mk::mpi::sums(ranks, v).sqr_sum == sqr_sum);
        CHECK(mk::mpi::sqr_sum(ranks, v) == sqr_sum);
        CHECK(mk::mpi::dot(ranks, v, v) == sqr_sum);
        CHECK(mk::mpi::any_of(ranks, v, [last = host.back()](auto x) { return x == last; }));
        CHECK(!mk::mpi::any_of(ranks, v, [](auto x) { return x < 0; }));
        CHECK(std::abs(mk::mpi::mean(ranks, v) - total / n) <= 1e-6 * 23000);
        CHECK(std::abs(mk::mpi::variance(ranks, v) - squares / n) <= 1e-4 * squares / n);
        CHECK(mk::mpi::max(ranks, v) == *std::max_element(host.begin(), host.end()));
        CHECK(mk::mpi::argmin(ranks, v) == size_t(std::min_element(host.begin(), host.end()) - host.begin()));
        CHECK(mk::mpi::all_of(ranks, v, [](auto x) { return x > 0; }));
    }
    CHECK(sent[0] == sent[1]);
    CHECK(mk::mpi::abs_sum(ranks, part(std::vector<int32_t>(5, INT32_MIN))) == 5 * (uint64_t{1} << 31U));
    const mk::vector<float> with_nan = part(std::vector{1.0F, 9.0F, nan_value, nan_value, 3.0F});
    CHECK(std::isnan(mk::mpi::min(ranks, with_nan)));
    CHECK(mk::mpi::argmax(ranks, with_nan) == 2);
}

TEST_CASE_FIXTURE(split, "reduce, scans and reverse keep the order across ranks") {
    for (const size_t n : {0, 2, 5003}) {
        const auto host =
            tabulate(n, [seeds = random_values<uint32_t>(n)](size_t i) { return as_mat2(seeds[i]); });
        const mat2 init{1, 2, 3, 7};
        mk::vector<mat2> v = part(host);
        mk::vector<mat2> out = v;
        std::vector<mat2> expected(n);
        CHECK(mk::mpi::reduce(ranks, v, init, times) ==
              std::accumulate(host.begin(), host.end(), init, times));
        mk::mpi::inclusive_scan(ranks, v, out, times);
        std::partial_sum(host.begin(), host.end(), expected.begin(), times);
        CHECK(out.to_host() == own(expected));
        mk::mpi::exclusive_scan(ranks, v, out, init, times);
        std::exclusive_scan(host.begin(), host.end(), expected.begin(), init, times);
        CHECK(out.to_host() == own(expected));
        mk::mpi::reverse(ranks, v);
        CHECK(v.to_host() == own(std::vector(host.rbegin(), host.rend())));
    }
}

TEST_CASE_FIXTURE(split, "an error on one rank throws on all, and nothing is written") {
    const bool is_last = ranks.rank() + 1 == ranks.size();
    const mk::vector<int> v(ranks.queue(), {1, 2, 3});
    mk::vector<int> out(ranks.queue(), is_last ? 2 : 3);
    check_error([&] { mk::mpi::inclusive_scan(ranks, v, out); },
                {"on rank " + std::to_string(ranks.size() - 1), "too small"});
    CHECK(out.at(0) == 0);
    check_error([&] { mk::mpi::dot(ranks, v, out); }, {"mismatched"});
    check_error([&] { mk::mpi::mean(ranks, mk::vector<int>()); }, {"empty on every rank"});
    CHECK(mk::mpi::sum(ranks, v) == 6 * int64_t(ranks.size()));
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    const int status = doctest::Context(argc, argv).run();
    MPI_Finalize();
    return status;
}
