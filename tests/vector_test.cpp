#include "support.hpp"

#include <list>

TEST_SUITE_BEGIN("language");

TEST_CASE("a vector is made from a size, a value, a list or host data") {
    CHECK(mk::vector<int>(3).to_host() == std::vector{0, 0, 0});
    CHECK(mk::vector<int>(3, 7).to_host() == std::vector{7, 7, 7});
    CHECK(mk::vector<int>{3, 7}.to_host() == std::vector{3, 7});
    CHECK(mk::vector<float>(std::vector{1.5, 2.5}).to_host() == std::vector{1.5F, 2.5F});
    CHECK(mk::vector<bool>(std::vector{true, false}).to_host() == std::vector{true, false});
    const std::list<int> linked{4, 5};
    CHECK(mk::vector<int>(linked.begin(), linked.end()).to_host() == std::vector{4, 5});
    CHECK(mk::vector<int>().to_host().empty());
    CHECK(mk::vector<int>(mk::default_queue(), 2, 9).to_host() == std::vector{9, 9});
}

TEST_CASE("a reused buffer starts as zeros") {
    for (int round = 0; round < 2; ++round) {
        mk::vector<uint8_t> v(1001);
        CHECK(v.to_host() == std::vector<uint8_t>(1001));
        mk::copy(std::vector<uint8_t>(1001, 9), v);
    }
}

TEST_CASE("copying copies elements, and a view keeps its storage alive") {
    mk::vector<int> a{1, 2, 3};
    mk::vector<int> b = a;
    b[0] = 9;
    CHECK(a.at(0) == 1);
    auto tail = a.slice(1, 2);
    a = b;
    tail = mk::vector<int>{7, 8};
    CHECK(a.to_host() == std::vector{9, 7, 8});
    a = mk::vector<int>(100);
    CHECK(tail.to_host() == std::vector{7, 8});
    b.resize(4, 5);
    CHECK(b.to_host() == std::vector{9, 2, 3, 5});
}

TEST_CASE("iterators are random access, and assigning one copies no element") {
    mk::vector<int> a{1, 2, 3, 4};
    const mk::vector<int> b{5, 6, 7, 8};
    mk::vector<int> c = b;
    auto it = a.begin() + 1;
    CHECK(int(*it) == 2);
    CHECK(int(it[2]) == 4);
    CHECK(a.end() - it == 3);
    CHECK(it < a.end());
    it = c.begin();
    CHECK(std::vector<int>(a.begin(), a.end()) == std::vector{1, 2, 3, 4});
    CHECK(mk::vector<int>(b.begin() + 2, b.end()).to_host() == std::vector{7, 8});
    check_error([&] { mk::reverse(a.begin(), c.end()); }, {"different vectors"});
    check_error([&] { mk::sum(mk::strided(a, 2).begin(), mk::strided(a, 3).end()); }, {"different views"});
    check_error([&] { mk::reverse(a.end(), a.begin()); }, {"after the last"});
    check_error([&] { mk::reverse(a.begin(), a.end() + 1); }, {"5 elements", "out of range"});
}

TEST_CASE("bad sizes throw with the numbers, and leave the data as it was") {
    mk::vector<int> a{1, 2, 3};
    mk::vector<int> small{8, 9};
    check_error([&] { mk::add(a, small, a); }, {"mismatched sizes", "3", "2"});
    check_error([&] { (void)(a + small); }, {"mismatched sizes"});
    check_error([&] { mk::add(a, a, small); }, {"too small", "2", "3"});
    check_error([&] { mk::copy(std::vector{1, 2, 3}, small); }, {"too small"});
    check_error([&] { small.slice(0, 2) = a; }, {"mismatched sizes"});
    check_error([&] { (void)a.slice(2, 2); }, {"2 elements at 2", "3"});
    check_error([&] { (void)a.slice(1, SIZE_MAX); }, {"out of range"});
    check_error([&] { (void)a.at(3); }, {"index 3"});
    check_error([&] { (void)mk::strided(a, 0); }, {"step"});
    CHECK(a.to_host() == std::vector{1, 2, 3});
    CHECK(small.to_host() == std::vector{8, 9});
}

TEST_CASE("an allocation over the limit states the request and the limit") {
    const size_t limit = mk::default_device().info().max_allocation;
    mk::vector<int> kept{1, 2};
    check_error([&] { mk::vector<uint8_t>(limit + 1); }, {std::to_string(limit + 1), std::to_string(limit)});
    check_error([&] { kept.resize(SIZE_MAX / 2); }, {std::to_string(SIZE_MAX / 2), std::to_string(limit)});
    check_error([&] { mk::matrix<float>(SIZE_MAX / 2, 4); }, {"64-bit"});
    CHECK(kept.to_host() == std::vector{1, 2});
}

TEST_CASE("a large transfer arrives whole, at any offset") {
    for (const size_t n : {size_t{24} << 20U, size_t{43000003}}) {
        const auto host = random_values<uint8_t>(scaled(n));
        mk::vector<uint8_t> v(host.size() + 7, 1);
        mk::copy(host, v.slice(5, host.size()));
        CHECK(mk::sum(v) == std::accumulate(host.begin(), host.end(), uint64_t{7}));
        CHECK(v.slice(5, host.size()).to_host() == host);
    }
}

TEST_CASE("pinned host memory is an ordinary allocator") {
    mk::pinned_vector<int> host{1, 2, 3};
    host.push_back(4);
    const mk::vector<int> v(host);
    host.assign(4, 0);
    mk::copy(v, host);
    CHECK(std::vector(host.begin(), host.end()) == std::vector{1, 2, 3, 4});
}

TEST_SUITE_END();
