#include "support.hpp"

namespace {

/// A user's view: each element as a multiple of `unit`.
class scaled_view : public mk::view_base<scaled_view, int> {
public:
    scaled_view(mk::vector_view<int> base, int unit) : base_(std::move(base)), unit_(unit) {}

    [[nodiscard]] size_t size() const { return base_.size(); }
    [[nodiscard]] mk::val<int> load(const mk::position& i) const { return base_.load(i) * unit_; }
    void store(const mk::position& i, const mk::val<int>& x) const { base_.store(i, x / unit_); }

private:
    mk::vector_view<int> base_;
    int unit_;
};

template <class View, class T>
void check_reads(const View& view, const std::vector<T>& expected) {
    CHECK(view.to_host() == expected);

    mk::vector<T> out(view.size());
    const mk::kernel gather("gather", [](mk::span<const T> from, mk::span<T> to) {
        to[from.size() - 1 - mk::global_id()] = from[from.size() - 1 - mk::global_id()];
    });
    gather(mk::grid(view.size()), view, out);
    CHECK(out.to_host() == expected);

    mk::vector<T> rest(view.size() - 1);
    mk::meta_kernel k("streamed");
    const auto i = k.var<uint32_t>("i");
    k << "uint i = get_global_id(0);\n" << rest[i] << " = " << (view.begin() + 1)[i] << ";\n";
    k.run(mk::grid(rest.size()));
    CHECK(rest.to_host() == std::vector(expected.begin() + 1, expected.end()));
}

/// Reverses the view three times: by the algorithm, a typed kernel and a stream.
template <class View, class T>
void check_writes(const View& view, const std::vector<T>& before) {
    const std::vector<T> mirrored(before.rbegin(), before.rend());
    const size_t n = view.size();
    mk::reverse(view);
    CHECK(view.to_host() == mirrored);

    const mk::kernel flip("flip", [](mk::span<T> data) {
        const auto i = mk::global_id();
        const auto low = data[i];
        data[i] = data[data.size() - 1 - i];
        data[data.size() - 1 - i] = low;
    });
    flip(mk::grid(n / 2), view);
    CHECK(view.to_host() == before);

    mk::meta_kernel k("flip");
    const auto first = view.begin();
    const auto i = k.var<uint64_t>("i");
    const auto j = k.var<uint64_t>("j");
    k << "ulong i = get_global_id(0), j = " << k.arg("size", n) << " - 1 - i;\n"
      << k.decl<T>("tmp") << " = " << first[i] << ";\n"
      << first[i] << " = " << first[j] << ";\n"
      << first[j] << " = tmp;\n";
    k.run(mk::grid(n / 2));
    CHECK(view.to_host() == mirrored);
}

template <class View, class T>
void check_view(const View& view, const std::vector<T>& expected) {
    check_reads(view, expected);
    if constexpr (mk::writable_range<View>)
        check_writes(view, expected);
}

} // namespace

TEST_SUITE_BEGIN("language");

TEST_CASE("each view works in algorithms, typed kernels and streams") {
    constexpr size_t n = 101;
    mk::vector<int> v(sequence<int>(n));
    mk::vector<float> w(sequence<float>(n, 0.5F));
    SUBCASE("slice") {
        check_view(v.slice(3, 50), sequence<int>(50, 3));
    }
    SUBCASE("reversed") {
        check_view(mk::reversed(v), tabulate(n, [](size_t i) { return 100 - int(i); }));
    }
    SUBCASE("strided") {
        check_view(mk::strided(v, 3), tabulate(34, [](size_t i) { return 3 * int(i); }));
    }
    SUBCASE("permuted") {
        const auto order = tabulate(n, [](size_t i) { return int(i * 7 % n); });
        check_view(mk::permuted(v, mk::vector(order)), order);
    }
    SUBCASE("zip") {
        check_view(mk::zip(v, w), tabulate(n, [](size_t i) { return std::tuple(int(i), float(i) + 0.5F); }));
    }
    SUBCASE("counting") {
        check_view(mk::counting<int>(n), sequence<int>(n));
    }
    SUBCASE("cast") {
        check_view(mk::cast<int>(w), sequence<int>(n));
    }
    SUBCASE("map, with control flow") {
        const auto triangle = [](auto x) {
            mk::var<int> total = 0;
            mk::for_(0, x, [&](auto k) { total += k; });
            return total + x * x;
        };
        check_view(mk::map(v, triangle), tabulate(n, [](size_t i) { return int(i * (i - 1) / 2 + i * i); }));
    }
    SUBCASE("a matrix window") {
        check_view(mk::as_matrix(v, 10, 10).roi(1, 2, 3, 4),
                   tabulate(12, [](size_t i) { return int(12 + i / 4 * 10 + i % 4); }));
    }
    SUBCASE("a user's own") {
        check_view(scaled_view(v, 10), tabulate(n, [](size_t i) { return 10 * int(i); }));
    }
}

TEST_CASE("compound assignment goes through a view's store") {
    mk::vector<int> v{1, 2};
    const scaled_view tens(v, 10);
    mk::kernel("bump", [](mk::span<int> x) { x[mk::global_id()] += 10; })(mk::grid(2), tens);
    mk::meta_kernel k("bump");
    const auto i = k.var<int>("i");
    k << "int i = get_global_id(0);\n" << tens[i] << " *= min(1, 5) + 1;\n";
    tens[i] -= 10;
    k.run(mk::grid(2));
    CHECK(v.to_host() == std::vector{3, 5});
}

TEST_CASE("tuples unpack, and pairs and tuples are elements") {
    mk::vector<int> keys{1, 2};
    mk::vector<double> values{0.5, 1.5};
    mk::transform(mk::zip(keys, values), mk::zip(values, keys), [](auto both) {
        auto [key, value] = both;
        return std::tuple(key * value, mk::get<0>(both) + 1);
    });
    CHECK(values.to_host() == std::vector{0.5, 3.0});
    CHECK(keys.to_host() == std::vector{2, 3});

    using entry = std::pair<int8_t, double>;
    const mk::vector<entry> pairs{{1, 2.5}, {3, 4.5}};
    const auto add = [](auto a, auto b) { return std::pair(a.first + b.first, a.second + b.second); };
    CHECK(mk::reduce(pairs, entry{1, 1}, add) == entry{5, 8});
}

TEST_CASE("a bad index through permuted is reported, and touches nothing outside") {
    mk::vector<int> whole{1, 2, 3, 4};
    const mk::vector<int> indices{0, 2, -1};
    const auto view = mk::permuted(whole.slice(1, 2), indices);
    check_error([&] { (void)view.slice(0, 2).to_host(); }, {"index 2", "size 2", line_here(-1)});
    check_error([&] { mk::fill(view, 9); }, {"out of range"});
    CHECK(whole.to_host() == std::vector{1, 9, 3, 4});
    CHECK(view.at(0) == 9);
}

TEST_SUITE_END();
