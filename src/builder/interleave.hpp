#pragma once

// Consecutive structs as one vector for each field, for a CPU whose compiler is Clang. They move as packets
// of units, the size of their largest field, and shuffles deal the units out.

#include "ir/recorder.hpp"

namespace metakern::detail {

/// The scalar fields of `lanes` structs from `array[index]` on, in the order of flatten().
std::vector<node_id> load_fields(recorder& r, node_id array, node_id index, unsigned lanes);
/// The inverse. Padding becomes zeros. Structs that stream past the cache must start at a multiple of the
/// lanes.
void store_fields(recorder& r, node_id array, node_id index, std::span<const node_id> fields, bool streams);

} // namespace metakern::detail
