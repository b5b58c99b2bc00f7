#pragma once

/// @file
/// Shares queues, buffers and events with plain OpenCL, without copies. It includes no OpenCL header, so your
/// own version settings stay yours. Adopting retains a handle; a handle given out is borrowed, and lives as
/// long as its owner.

#include <metakern/vector.hpp>

struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
struct _cl_event;
struct _cl_mem;

namespace metakern {
namespace detail {
region adopt_memory(const queue& on, _cl_mem* buffer, std::size_t element_size);
_cl_mem* expose_memory(const region& memory);
} // namespace detail

/// A queue that enqueues on yours, which may be out of order.
queue adopt(_cl_command_queue* yours);
/// A new queue for `device` in your context.
queue adopt(_cl_context* yours, _cl_device_id* device);

/// Your buffer, which belongs to the context of `on`, as elements of T.
template <storable T>
vector_view<T> adopt(const queue& on, _cl_mem* yours) {
    return vector_view<T>(detail::adopt_memory(on, yours, sizeof(T)));
}

/// @{ The handle behind it, borrowed: do not release it, and retain it to outlive its owner.
_cl_command_queue* native_queue(const queue& q);
_cl_context* native_context(const queue& q);
_cl_device_id* native_device(const device& d);
/// @}

/// Where a range's elements lie.
struct native_range {
    _cl_mem* buffer;    ///< null for a vector that was never given a size
    std::size_t offset; ///< in elements
    std::size_t size;   ///< in elements
};

/// The buffer behind `r`. Whatever you enqueue next on the queue of `r` comes after the library's work on it.
template <contiguous_range R>
native_range native_buffer(const R& r) {
    return {detail::expose_memory(r.memory()), r.memory().offset, r.memory().count};
}

/// Makes the later work on `q` wait for your event, without blocking the host.
void wait_for(const queue& q, _cl_event* yours);
/// An event that completes with the work so far on `q`. You own it: pass it to clReleaseEvent.
[[nodiscard]] _cl_event* mark(const queue& q);

} // namespace metakern
