#pragma once

// Page-locked host memory.

#include "runtime/state.hpp"

namespace metakern::detail {

pinned_block make_pinned(queue_state& on, std::size_t bytes);
/// Whether the address lies in memory from pinned_allocator.
bool is_pinned(const void* memory);

} // namespace metakern::detail
