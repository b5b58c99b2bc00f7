#include "support.hpp"

TEST_SUITE_BEGIN("language");

TEST_CASE("a hole is one expression, and generated names avoid the user's") {
    mk::vector<int> v{3, 4, 0};
    mk::meta_kernel k("names");
    k.arg("unused", 1.5F);
    const auto data = k.var<int>("data");
    k << "int data = 1, data_offset = 10, t0 = 100;\n"
      << v[data + 1] << " = 2 * " << v[data] + v[data - 1] << " -" << -5 << " + data_offset + t0;\n";
    k.run(mk::grid(1));
    CHECK(v.at(2) == 129);
    CHECK(contains(k.source(), "float unused"));
}

TEST_CASE("an argument takes a new value without a new build") {
    mk::vector<int> v(2);
    mk::vector<int> other(2);
    mk::meta_kernel k("add_k");
    k << k.arg("to", v) << "[get_global_id(0)] += " << k.arg("k", 1) << ";\n";
    k.run(mk::grid(2));
    const uint64_t before = kernels_made();
    k.arg("k", 7);
    k.arg("to", other.slice(1, 1));
    k.run(mk::grid(1));
    CHECK(kernels_made() == before);
    CHECK(v.to_host() == std::vector{1, 1});
    CHECK(other.to_host() == std::vector{0, 7});
    check_error([&] { k.arg("k", 1.0F); }, {"another type"});
    check_error([&] { k.arg("k; int", 1); }, {"cannot name"});
}

TEST_CASE("a stream runs exactly its grid, whatever the size") {
    for (const size_t n : {1, 257, 1009}) {
        mk::vector<int> v(1100);
        mk::meta_kernel k("count");
        k << v[mk::global_id()] << " += 1;\n";
        k.run(mk::grid(n));
        CHECK(v.to_host() == tabulate(1100, [&](size_t i) { return int(i < n); }));
        if (group_of(2) == 2)
            check_error([&] { k.run(mk::grid(n).group(2)); }, {"do not divide"});
    }
}

TEST_CASE("typed and streamed statements mix") {
    mk::vector<int> v{1, 2, 3, 4};
    mk::meta_kernel k("mixed");
    const auto i = k.var<int>("i");
    auto total = k.var<int>("total");
    k << "int total = 0;\nfor (int i = 0; i < 4; ++i) {\n";
    const auto old = v[i];
    v[i] = 0;
    mk::if_(i % 2 == 1, [&] { k << "total += " << old << ";\n"; }).else_([&] { total += 100; });
    k << "}\n";
    v[mk::global_id()] = total;
    k.run(mk::grid(1));
    CHECK(v.to_host() == std::vector{206, 0, 0, 0});

    mk::kernel("typed", [](mk::span<int> x) {
        mk::var<int> n = x[0];
        const auto before = x[0] + n;
        mk::raw() << "do { " << n << " /= 2; " << x[0] << "--; } while (" << n << " > 10);";
        x[1] = n;
        x[2] = before;
    })(mk::grid(1), v);
    CHECK(v.to_host() == std::vector{201, 6, 412, 0});
}

TEST_CASE("two streams can be written in turn, and types declare themselves") {
    mk::vector<padded> v(2);
    mk::meta_kernel a("first");
    mk::meta_kernel b("second");
    const auto i = a.var<int>("i");
    const auto j = b.var<int>("j");
    a << "int i = 0;\n" << a.decl<padded>("p") << " = " << padded{1, 2, 3} << ";\n";
    b << "int j = 0;\n";
    const auto first = v[i + 0];
    const auto second = v[1 + j];
    a << first << " = p;\n";
    b << second << ".count = sizeof(" << mk::type_of<padded>() << ");\n";
    a.run(mk::grid(1));
    b.run(mk::grid(1));
    CHECK(v.to_host() == std::vector<padded>{{1, 2, 3}, {0, 0, 24}});
    check_error([&] { a << j; }, {"outside its trace"});
}

TEST_SUITE_END();
