#include "support.hpp"

namespace {

/// A region of a random parent, on the host and on the device.
template <class T, unsigned Channels = 1>
struct window {
    window(size_t height, size_t width, size_t margin)
        : rows(height), cols(width), first(margin * (width + 2 * margin + 1) * Channels),
          pitch((width + 2 * margin) * Channels), host(random_values<T>((height + 2 * margin) * pitch)),
          parent(host) {}

    [[nodiscard]] T at(size_t row, size_t col, size_t channel = 0) const {
        return host[first + row * pitch + col * Channels + channel];
    }
    auto matrix() { return mk::as_matrix(parent.slice(first, host.size() - first), rows, cols, pitch); }
    auto image() {
        return mk::as_image<Channels>(parent.slice(first, host.size() - first), rows, cols, pitch);
    }

    /// A left fold of each row, or of each column.
    template <class Total, class Op>
    std::vector<Total> fold(bool by_row, Total init, const Op& op) const {
        std::vector<Total> totals((by_row ? rows : cols) * Channels, init);
        for (size_t i = 0; i < rows * cols * Channels; ++i) {
            const size_t row = i / Channels / cols;
            const size_t col = i / Channels % cols;
            Total& total = totals[(by_row ? row : col) * Channels + i % Channels];
            total = op(total, at(row, col, i % Channels));
        }
        return totals;
    }

    size_t rows, cols, first, pitch;
    std::vector<T> host;
    mk::vector<T> parent;
};

struct extent {
    size_t rows, cols, margin;
};

constexpr std::array<extent, 9> extents{{{1, 1, 0},
                                         {1, 700, 1},
                                         {700, 1, 1},
                                         {3, 70001, 1},
                                         {40001, 3, 0},
                                         {2001, 16, 0},
                                         {301, 17, 2},
                                         {130, 1024, 0},
                                         {257, 1001, 3}}};

} // namespace

TEST_SUITE_BEGIN("algorithms");

TEST_CASE("a region's sums and means ignore what surrounds it") {
    std::vector<float> host = sequence<float>(20);
    for (size_t i = 0; i < 20; ++i)
        host[i] = i / 5 >= 1 && i / 5 <= 2 && i % 5 >= 1 && i % 5 <= 3 ? host[i] : nan_value;
    const mk::matrix<float> m(4, 5, host);
    const auto region = m.roi(1, 1, 2, 3);
    CHECK(mk::sum(region) == 57);
    CHECK(mk::sqr_sum(region) == 583);
    CHECK(mk::mean(region, mk::per_row).to_host() == std::vector{7.0F, 12.0F});
    CHECK(region.to_host() == std::vector{6.0F, 7.0F, 8.0F, 11.0F, 12.0F, 13.0F});
    CHECK(region.row(1).to_host() == std::vector{11.0F, 12.0F, 13.0F});
    CHECK(region.col(2).to_host() == std::vector{8.0F, 13.0F});
    CHECK(region.transposed().to_host() == std::vector{6.0F, 11.0F, 7.0F, 12.0F, 8.0F, 13.0F});
    CHECK(m.at(2, 3) == 13);
}

TEST_CASE_TEMPLATE("sums of rows, columns and the whole agree with the host for every shape", T, uint8_t,
                   int32_t) {
    for (const extent e : extents) {
        CAPTURE(e.rows);
        CAPTURE(e.cols);
        window<T> w(e.rows, e.cols, e.margin);
        using total = decltype(mk::sum(w.matrix()));
        const auto by_row = w.fold(true, total{}, std::plus<>{});
        const auto by_col = w.fold(false, total{}, std::plus<>{});
        CHECK(mk::sum(w.matrix()) == std::accumulate(by_row.begin(), by_row.end(), total{}));
        CHECK(mk::sum(w.matrix(), mk::per_row).to_host() == by_row);
        CHECK(mk::sum(w.matrix(), mk::per_col).to_host() == by_col);
        if (e.rows == 257)
            CHECK(mk::sum(w.matrix().transposed(), mk::per_row).to_host() == by_col);
    }
}

TEST_CASE("a user's operator keeps its order along rows, down columns and through a whole region") {
    for (const extent e : {extents[3], extents[4], extents[6], extents[8]}) {
        CAPTURE(e.rows);
        window<uint32_t> w(e.rows, e.cols, e.margin);
        const auto matrices = mk::map(w.matrix(), as_mat2);
        const mat2 one{1, 0, 0, 1};
        const auto step = [](mat2 total, uint32_t x) { return times(total, as_mat2(x)); };
        const auto by_row = w.fold(true, one, step);
        CHECK(mk::reduce(matrices, one, times, mk::per_row).to_host() == by_row);
        CHECK(mk::reduce(matrices, one, times, mk::per_col).to_host() == w.fold(false, one, step));
        CHECK(mk::reduce(matrices, one, times) == std::accumulate(by_row.begin(), by_row.end(), one, times));
    }
}

TEST_CASE("statistics work for each row and column") {
    window<float> w(203, 301, 1);
    const auto m = w.matrix();
    for (const bool by_row : {true, false}) {
        const auto count = double(by_row ? w.cols : w.rows);
        const auto sums = w.fold(by_row, 0.0, std::plus<>{});
        const auto squares = w.fold(by_row, 0.0, [](double total, double x) { return total + x * x; });
        const auto largest = w.fold(by_row, -infinity, [](float a, float b) { return std::max(a, b); });
        const auto moments = (by_row ? mk::moments(m, mk::per_row) : mk::moments(m, mk::per_col)).to_host();
        const auto places = (by_row ? mk::argmax(m, mk::per_row) : mk::argmax(m, mk::per_col)).to_host();
        const auto any =
            (by_row ? mk::any_of(m > 3.98F, mk::per_row) : mk::any_of(m > 3.98F, mk::per_col)).to_host();
        for (size_t k = 0; k < sums.size(); ++k) {
            REQUIRE(moments[k].mean == doctest::Approx(sums[k] / count).epsilon(1e-5));
            REQUIRE(moments[k].variance ==
                    doctest::Approx(squares[k] / count - std::pow(sums[k] / count, 2)).epsilon(1e-5));
            REQUIRE((by_row ? w.at(k, places[k]) : w.at(places[k], k)) == largest[k]);
            REQUIRE(any[k] == (largest[k] > 3.98F));
        }
    }
    const std::vector<float> packed = m.to_host();
    CHECK(mk::argmax(m) == size_t(std::max_element(packed.begin(), packed.end()) - packed.begin()));
}

TEST_CASE_TEMPLATE("an image gives a sum for each channel", C, std::integral_constant<unsigned, 2>,
                   std::integral_constant<unsigned, 3>, std::integral_constant<unsigned, 4>) {
    constexpr unsigned channels = C::value;
    window<uint8_t, channels> w(61, 1003, 1);
    const auto by_row = w.fold(true, uint64_t{}, [](uint64_t total, uint64_t x) { return total + x * x; });
    std::array<uint64_t, channels> whole{};
    for (size_t i = 0; i < by_row.size(); ++i)
        whole[i % channels] += by_row[i];
    CHECK(mk::sqr_sum(w.image()) == whole);
    if constexpr (channels == 3) {
        CHECK(mk::sqr_sum(w.image(), mk::per_row).to_host() == by_row);
        CHECK(mk::sum(w.image(), mk::per_col).to_host() == w.fold(false, uint64_t{}, std::plus<>{}));

        const auto mask = random_values<uint8_t>(w.rows * w.cols, 5);
        std::array<uint64_t, 3> masked{};
        std::array<size_t, 3> first_zero{};
        for (size_t i = mask.size() * 3; i-- > 0;) {
            const uint8_t x = w.at(i / 3 / w.cols, i / 3 % w.cols, i % 3);
            masked[i % 3] += mask[i / 3] > 100 ? x : 0;
            first_zero[i % 3] = x == 0 ? i / 3 : first_zero[i % 3];
        }
        CHECK(mk::sum(w.image(), mk::where(mk::matrix<uint8_t>(w.rows, w.cols, mask) > 100)) == masked);
        CHECK(mk::argmin(w.image()) == first_zero);
    }
}

TEST_CASE_TEMPLATE("elementwise calls follow each operand's pitch, and leave the padding", T, uint8_t,
                   float) {
    for (const extent e : extents) {
        CAPTURE(e.rows);
        window<T> in(e.rows, e.cols, e.margin);
        window<T> out(e.rows, e.cols, 2 * e.margin);
        const uint64_t before = mk::stats().allocated_bytes;
        out.matrix() += in.matrix();
        CHECK(mk::stats().allocated_bytes == before);
        for (size_t i = 0; i < e.rows * e.cols; ++i)
            out.host[out.first + i / e.cols * out.pitch + i % e.cols] += in.at(i / e.cols, i % e.cols);
        REQUIRE(out.parent.to_host() == out.host);
    }
}

TEST_CASE("vectors broadcast along rows and columns") {
    mk::matrix<int> m(2, 3, {1, 2, 3, 4, 5, 6});
    m = (m - mk::per_row(mk::min(m, mk::per_row))) * mk::per_col(mk::vector<int>{1, 10, 100});
    CHECK(m.to_host() == std::vector{0, 10, 200, 0, 10, 200});
    check_error([&] { (void)(m + mk::per_row(mk::vector<int>(3))); }, {"2 x 3", "3 x any"});
}

TEST_CASE("regions that overlap are read first, and those side by side need no copy") {
    mk::matrix<int> m(3, 4, sequence<int>(12));
    const uint64_t before = mk::stats().allocated_bytes;
    m.roi(0, 0, 3, 2) = m.roi(0, 2, 3, 2);
    CHECK(mk::stats().allocated_bytes == before);
    CHECK(m.to_host() == std::vector{2, 3, 2, 3, 6, 7, 6, 7, 10, 11, 10, 11});
    m = m.transposed();
    CHECK(m.rows() == 4);
    CHECK(m.to_host() == std::vector{2, 6, 10, 3, 7, 11, 2, 6, 10, 3, 7, 11});
    m.roi(1, 1, 3, 2) = m.roi(0, 0, 3, 2);
    CHECK(m.to_host() == std::vector{2, 6, 10, 3, 2, 6, 2, 3, 7, 3, 2, 6});
}

TEST_CASE("a region is uploaded in place, and its last row needs no padding") {
    mk::vector<int> v(10);
    auto pitched = mk::as_matrix(v, 3, 2, 4);
    pitched = sequence<int>(6, 1);
    CHECK(v.to_host() == std::vector{1, 2, 0, 0, 3, 4, 0, 0, 5, 6});
    pitched.roi(1, 1, 2, 1) = std::vector{8, 9};
    CHECK(pitched.to_host() == std::vector{1, 2, 3, 8, 5, 9});
}

TEST_CASE("bad shapes throw with the numbers") {
    mk::matrix<int> m(4, 5);
    mk::vector<int> v(20);
    check_error([&] { (void)m.roi(3, 1, 2, 4); }, {"2 x 4", "row 3", "4 x 5"});
    check_error([&] { (void)m.col(5); }, {"column 5"});
    check_error([&] { (void)mk::as_matrix(v, 2, 5, 4); }, {"pitch 4", "5"});
    check_error([&] { (void)mk::as_image<3>(v, 2, 3, 8); }, {"pitch 8", "9"});
    check_error([&] { (void)mk::as_matrix(v, 3, 5, 8); }, {"21", "20"});
    check_error([&] { mk::add(m, m.transposed(), m); }, {"4 x 5", "5 x 4"});
    check_error([&] { mk::matrix<int>(2, 2, std::vector{1, 2, 3}); }, {"4", "3"});
    check_error([&] { m.roi(0, 0, 2, 2) = std::vector{1, 2, 3}; }, {"4", "3"});
}

TEST_CASE("matrices without elements reduce to nothing") {
    mk::matrix<float> no_rows(0, 5);
    mk::matrix<float> no_cols(5, 0);
    mk::add(no_rows, no_rows, no_rows);
    mk::reverse(no_cols);
    CHECK(mk::sum(no_rows) == 0);
    CHECK(mk::reduce(no_cols, 7) == 7);
    CHECK(mk::sum(no_cols, mk::per_row).to_host() == std::vector<float>(5));
    CHECK(mk::mean(no_rows, mk::per_row).empty());
    check_error([&] { mk::mean(no_rows, mk::per_col); }, {"empty"});
}

TEST_SUITE_END();
