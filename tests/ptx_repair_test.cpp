// The tests of results in math_test.cpp can fail only on NVIDIA's driver. These run anywhere.

#include "cache/ptx_repair.hpp"

#include "support.hpp"

TEST_SUITE_BEGIN("language");

using mk::detail::repair_ptx;

TEST_CASE("every spelling of a 32-bit negation leaves the PTX") {
    for (const char* line : {"\tneg.s32 \t%r1, %r2;\n", "sub.s32 %r1, 0, %r2;", "mul.lo.s32 %r1, %r2, -1;\n"})
        CHECK(repair_ptx(line) == "\tnot.b32 %r1, %r2;\n\tadd.s32 %r1, %r1, 1;\n");
}

TEST_CASE("a float reaches 16 bits through 32 in the PTX") {
    CHECK(repair_ptx("\tcvt.rmi.ftz.u16.f32 \t%rs3, %f1;\n") ==
          "\t{ .reg .s32 wide; cvt.rmi.ftz.s32.f32 wide, %f1; max.s32 wide, wide, 0; min.s32 wide, wide, "
          "65535; "
          "cvt.u16.s32 %rs3, wide; }\n");
}

TEST_CASE("other PTX stays as it is") {
    const std::string ptx = "// neg.s32 %r1, %r2;\n\n\tneg.s64 %rd1, %rd2;\n\tsub.s32 %r1, 10, %r2;\n"
                            "\tcvt.rn.f32.u16 %f1, %rs1;\n\tcvt.rzi.s32.f32 %r1, %f1;\n}";
    CHECK(repair_ptx(ptx) == ptx);
}

TEST_SUITE_END();
