#pragma once

// A driver moves pageable memory through one thread's memcpy, at a tenth of the bus's speed. Large transfers
// go through pinned buffers here instead, on several threads.

#include "runtime/state.hpp"

namespace metakern::detail {

/// Whether to stage a transfer of these bytes.
bool staging_pays(const queue_state& on, const void* host, std::size_t bytes);

/// The caller has claimed the buffer for the queue. Both wait.
cl_int write_staged(queue_state& on, const cl::Buffer& target, std::size_t offset, std::size_t bytes,
                    const std::byte* host);
cl_int read_staged(queue_state& on, const cl::Buffer& source, std::size_t offset, std::size_t bytes,
                   std::byte* host);

} // namespace metakern::detail
