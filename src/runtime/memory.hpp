#pragma once

#include "runtime/state.hpp"

namespace metakern::detail {

/// Capacities are multiples of this, so that a vendor's word-sized read of the last element stays inside.
inline constexpr std::size_t granule = 128;

/// The bytes of `count` elements. Throws beyond the device's limit for one allocation.
std::size_t checked_bytes(const device_info& on, std::size_t count, std::size_t element_size);
/// Gives a buffer its serial number.
block make_block(cl::Buffer buffer, std::size_t capacity);
/// A new buffer. If memory is short, it empties the pool and tries once more.
block create_block(queue_state& on, std::size_t bytes);
/// Waits, and maps the buffer for reading and writing.
std::byte* map_whole(queue_state& on, const cl::Buffer& buffer, std::size_t bytes);

} // namespace metakern::detail
