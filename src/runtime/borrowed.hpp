#pragma once

// Memory that the user also holds: host data, and buffers known by their handles.

#include "runtime/state.hpp"

namespace metakern::detail {

/// The caller's bytes as a buffer. The device works on them in place where it shares the host's memory.
shared<storage> wrap_host(const queue& on, void* data, std::size_t bytes, bool writable);
/// Waits for the work on wrapped memory, and makes its writes visible to the host.
void reclaim_host(const queue& on, storage& wrapped, bool written);
/// All of a buffer that the user holds. A sub-buffer becomes a part of its parent, so that overlap is seen.
region adopt_buffer(const queue& on, cl::Buffer buffer, std::size_t element_size);
/// Notes that the user has the handle, so that the buffer is never reused.
void share_outside(storage& memory);

} // namespace metakern::detail
