#pragma once

#include "runtime/state.hpp"

namespace metakern::detail {

/// Moves bytes on a given queue. `layout` and the offsets count bytes.
void write_bytes(queue_state& on, storage& target, std::size_t offset, pitched layout, const void* host);
void read_bytes(queue_state& on, storage& source, std::size_t offset, pitched layout, void* host);
void copy_bytes(queue_state& on, storage& source, std::size_t offset, storage& target, std::size_t bytes);
void zero_bytes(queue_state& on, storage& target, std::size_t bytes);

} // namespace metakern::detail
