#pragma once

// Reads a streamed kernel's text into typed nodes, so that it can be widened like a typed one. It knows a
// part of OpenCL C: scalar declarations, assignments, `if`, `return`, operators, casts, real maths and
// get_global_id. Whatever else the text holds, a mistake too, is left to the driver.

#include "ir/recorder.hpp"

namespace metakern::detail {

/// Records the typed form of the stream in the first `count` nodes of `r`. If it returns false, what it
/// recorded means nothing.
bool lift_stream(recorder& r, node_id count);

} // namespace metakern::detail
