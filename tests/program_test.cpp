#include "support.hpp"

namespace {

constexpr std::string_view scale_source = R"(
typedef T real;
kernel void scale(global real* v, T factor, local int* spare) { v[get_global_id(0)] *= factor * GAIN; }
kernel void first(global const T* in, global T* out) { out[0] = in[0]; }
)";

mk::program scale_program() {
    return mk::program(scale_source, mk::defines().type<float>("T").value("GAIN", -1));
}

} // namespace

TEST_SUITE_BEGIN("language");

TEST_CASE("a hand-written program is built once, and checks its arguments") {
    mk::vector<float> v{1, 2};
    const mk::local_memory<int> spare(4);
    scale_program().kernel("scale")(mk::grid(2), v, 2.0F, spare);
    const uint64_t before = kernels_made();
    const mk::program_kernel scale = scale_program().kernel("scale");
    scale(mk::grid(2), v, 3.0F, spare);
    scale_program().kernel("first")(mk::grid(1), v, v);
    CHECK(kernels_made() == before);

    mk::vector<int> ints(2);
    check_error([&] { scale(mk::grid(2), v, 2.0F); }, {"takes 3 arguments", "given 2"});
    check_error([&] { scale(mk::grid(2), v, 2.0, spare); }, {"argument 2", "float factor", "double"});
    check_error([&] { scale(mk::grid(2), v, 2, spare); }, {"argument 2", "int"});
    check_error([&] { scale(mk::grid(2), ints, 2.0F, spare); }, {"argument 1", "a vector of int"});
    check_error([&] { scale(mk::grid(2), std::as_const(v), 2.0F, spare); }, {"const vector"});
    check_error([&] { scale(mk::grid(2), v, 2.0F, ints); }, {"argument 3", "local"});
    check_error([&] { scale(mk::grid(2), mk::reversed(v), 2.0F, spare); }, {"contiguous"});
    check_error([&] { scale(mk::grid(2), v, 2.0F, mk::local_memory<int>(SIZE_MAX)); }, {"local memory"});
    check_error([&] { scale_program().kernel("missing")(mk::grid(1)); }, {"missing", "scale"});
    CHECK(v.to_host() == std::vector{6.0F, 12.0F});
}

TEST_CASE("an aligned slice is passed as a sub-buffer") {
    mk::vector<float> v(5000, 1);
    const mk::program_kernel scale = scale_program().kernel("scale");
    std::vector<float> expected;
    for (const auto& part : mk::split_aligned(v, 3)) {
        const auto factor = float(expected.size());
        scale(mk::grid(part.size()), part, factor, mk::local_memory<int>(1));
        expected.insert(expected.end(), part.size(), -factor);
    }
    CHECK(v.to_host() == expected);
    check_error([&] { scale(mk::grid(1), v.slice(1, 1), 1.0F, mk::local_memory<int>(1)); },
                {"byte 4", std::to_string(mk::default_device().base_alignment())});
}

TEST_CASE("a struct reaches a program as a type and as a value") {
    mk::vector<padded> v(1);
    mk::program("kernel void set(global S* to, S x) { to[0] = x; to[0].count = START.count; }",
                mk::defines().type<padded>("S").value("START", padded{1, 2, 3}))
        .kernel("set")(mk::grid(1), v, padded{7, 8, 9});
    CHECK(v.at(0) == padded{7, 8, 3});
}

TEST_CASE("a registered kernel is fetched by name and type") {
    mk::register_kernel<float>(scale_program().kernel("first"));
    mk::vector<float> out(1);
    mk::registered_kernel<float>("first")(mk::grid(1), mk::vector<float>{4}, out);
    CHECK(out.at(0) == 4);
    check_error([] { mk::registered_kernel<double>("first"); }, {"first", "double"});
}

TEST_CASE("files work as people save them, and an edited include is seen") {
    const temporary_folder folder;
    std::filesystem::create_directory(folder / "my headers");
    write_file(folder / "caf\u00e9 \"main\".cl",
               "\xEF\xBB\xBF// d\xC3\xA9j\xE0\r\n#include \"my headers/value.h\" /* two\r\nlines */\r\n"
               "  #  include <my headers/value.h>\r\n#if 0\r\n#include \"absent.h\"\r\n#endif\r\n"
               "kernel void set(global int* to) { \\\r\n to[0] = value(); }");
    for (const int value : {1, 2}) {
        write_file(folder / "my headers/value.h",
                   "\xEF\xBB\xBF#pragma once\n#include \"value.h\"\nint value(void) { return " +
                       std::to_string(value) + "; }");
        mk::vector<int> out(1);
        mk::program::from_file(folder / "caf\u00e9 \"main\".cl").kernel("set")(mk::grid(1), out);
        CHECK(out.at(0) == value);
    }
    write_file(folder / "wide.cl", std::string("\xFF\xFEk\0", 4));
    check_error([&] { mk::program::from_file(folder / "wide.cl"); }, {"wide.cl", "UTF-8"});
    check_error([&] { mk::program::from_file(folder / "absent.cl"); }, {"absent.cl", "No such file"});
    check_error([&] { mk::program::from_file(folder.path()); }, {"directory"});
}

TEST_CASE("a failed build of a file shows the line of the file") {
    const temporary_folder folder;
    write_file(folder / "broken.h", "\n\nint f(void) { return misspelt; }\n");
    write_file(folder / "main.cl", "#include \"broken.h\"\nkernel void k(void) {}\n");
    const mk::program broken = mk::program::from_file(folder / "main.cl", mk::defines().value("N", 1));
    const std::string made_at = line_here(-1);
    check_error([&] { broken.build(); }, {"broken.h:3 | int f(void) { return misspelt; }", made_at});
}

TEST_CASE("names and options stay what they are") {
    check_error([] { mk::defines().value("A 1\n#define B", 1); }, {"cannot name a macro"});
    check_error([] { mk::defines().option("-w -DX=1"); }, {"one compiler option"});
    check_error([] { mk::program("#include NAME\n"); }, {"line 1", "quotes"});
}

TEST_CASE("an include path is searched") {
    const temporary_folder folder;
    write_file(folder / "gain.h", "#define GAIN 7\n");
    mk::vector<int> v{1};
    mk::program("#include \"gain.h\"\nkernel void k(global int* v) { v[0] *= GAIN; }",
                mk::defines().include_path(folder.path().string()))
        .kernel("k")(mk::grid(1), v);
    CHECK(v.at(0) == 7);
}

TEST_SUITE_END();
