#pragma once

// NVIDIA's driver compiles OpenCL C to PTX text, and then assembles that. Its assembler (driver 580, H100)
// gets some valid instructions wrong. They are respelled in the PTX, which covers every way to write them,
// in typed code and in text.

#include <string>
#include <string_view>

namespace metakern::detail {

/// The same program, without the instructions that the assembler is known to get wrong.
std::string repair_ptx(std::string_view ptx);

} // namespace metakern::detail
