#pragma once

// Stores of structs on NVIDIA, whose compiler would write a part of each sector for each field.

#include "ir/recorder.hpp"

namespace metakern::detail {

/// Sets `array[index]` to the struct `value`. It is quick if the lanes of a warp store consecutive elements,
/// upwards or else `backwards`.
void store_record(recorder& r, node_id array, node_id index, node_id value, bool backwards);

} // namespace metakern::detail
