// The traps of a tracing language, each with its diagnostic. Those caught by the compiler are in
// compile_fail/.

#include "support.hpp"

#include <metakern/skeleton.hpp>

// The line numbers below count on this layout.
// clang-format off

TEST_SUITE_BEGIN("language");

TEST_CASE("assigning a val inside a device loop suggests var") {
    check_error([] {
        mk::kernel("sum", [](mk::span<float> x) {
            mk::val<float> total = 0;
            mk::for_(0, 4, [&](auto i) { total = total + x[i]; });
        });
    }, {"mk::var", line_here(-2)});
}

TEST_CASE("a value used after its block names both places") {
    check_error([] {
        mk::kernel("escape", [](mk::span<int> x) {
            std::vector<mk::val<int>> kept;
            mk::if_(x[0] > 0, [&] { kept.push_back(x[1] + 1); });
            x[2] = kept[0] * 2;
        });
    }, {"after its block", line_here(-3), line_here(-2)});
}

TEST_CASE("a value used after its trace names both places") {
    mk::val<int> kept;
    const mk::kernel first("first", [&](mk::span<int> x) { kept = x[0]; });
    check_error([&] { mk::kernel("second", [&](mk::span<int> x) { x[0] = kept; }); }, {line_here(-1), line_here()});
    check_error([&] { (void)(kept + 1); }, {"after its trace", line_here(-2)});
    check_error([] { mk::global_id(); }, {"outside a kernel"});
    check_error([] { mk::kernel("unset", [](mk::span<int> x) { x[0] = mk::val<int>(); }); }, {"before it was given"});
}

TEST_CASE("a failed build names the C++ line and shows the generated one") {
    mk::vector<int> v{7};
    mk::meta_kernel k("broken");
    k << "int fine = 1;\n";
    k << v[0] << " = fine + misspelt;\n";
    check_error([&] { k.run(mk::grid(1)); }, {"= fine + misspelt;", line_here(-1), "CL_BUILD_PROGRAM_FAILURE", "undeclared"});
    CHECK_THROWS_AS(k.run(mk::grid(1)), mk::build_error);
    CHECK(v.at(0) == 7);
}

TEST_CASE("annotated source names the C++ line of each statement") {
    const mk::kernel k("annotated", [](mk::span<int> x) {
        x[0] = 1;
        mk::if_(x[1] > 0, [] {});
    });
    CHECK(contains(k.annotated_source(), line_here(-3)));
    CHECK(contains(k.annotated_source(), line_here(-3)));
    CHECK(!contains(k.source(), "//"));
}

// clang-format on

TEST_CASE("an exception while tracing leaves the library usable") {
    const mk::vector<int> v{1, 2};
    const auto throws = [](auto x) {
        mk::if_(x > 0, [] { throw std::logic_error("the user's own"); });
        return x;
    };
    CHECK_THROWS_AS(mk::sum(mk::map(v, throws)), std::logic_error);
    check_error([] { mk::global_id(); }, {"outside a kernel"});
    CHECK(mk::sum(v) == 3);
}

TEST_CASE("statements in the wrong place are refused") {
    const mk::vector<int> v{1};
    check_error([&] { mk::sum(mk::map(v, [](auto x) { return x + mk::global_id(); })); },
                {"algorithm's lambda", "mk::counting"});
    check_error([] { mk::kernel("k", [] { mk::break_(); }); }, {"enclosing"});
    check_error([] { mk::function("f", [] { mk::local_array<int>(4); }); }, {"device function"});
    check_error([] { mk::kernel("k", [] { mk::global_id(3); }); }, {"not 3"});
    check_error([] { mk::kernel("two words", [] {}); }, {"cannot name a kernel"});
    check_error([] { mk::kernel("k", [] { mk::for_(0, 4, 0, [](auto) {}); }); }, {"not 0"});
}

TEST_CASE("source grows linearly, and a trace past the limit is refused") {
    const auto source_size = [](int steps) {
        return mk::kernel("long_chain",
                          [&](mk::span<float> x) {
                              mk::val<float> v = x[0];
                              for (int k = 0; k < steps; ++k)
                                  v = mk::select(x[1] > k, v * v, v + x[2]) + mk::select(x[3] > k, v, 1);
                              x[0] = v;
                          })
            .source()
            .size();
    };
    CHECK(source_size(10000) < 13 * source_size(1000));
    check_error([&] { source_size(1'000'000); }, {"1048576", "mk::for_"});
}

TEST_CASE("kernels_of gives the source, log and binary of what ran") {
    mk::vector<int> v{1, 2};
    const auto kernels = mk::kernels_of([&] { mk::reverse(v), mk::reverse(v), mk::fill(v, 1); });
    REQUIRE(kernels.size() == 2);
    CHECK(kernels[0].name == "reverse");
    CHECK(contains(kernels[1].source, "kernel void fill("));
    CHECK(contains(kernels[1].annotated_source,
                   mk::skeleton::schedule_of(v.queue()).gpu ? "map_gpu.cpp:" : "map_cpu.cpp:"));
    CHECK(contains(kernels[1].binary, "fill"));
}

TEST_SUITE_END();
