#pragma once

/// @file
/// Boost.Compute's queues and vectors.

#include <metakern/interop/opencl.hpp>

#include <boost/compute/container/vector.hpp>

namespace metakern {

/// A queue that enqueues on yours.
inline queue adopt(const boost::compute::command_queue& yours) {
    return adopt(yours.get());
}

/// The elements of your vector, until it is next resized.
template <storable T, class Allocator>
vector_view<T> adopt(const queue& on, const boost::compute::vector<T, Allocator>& yours) {
    return yours.empty() ? vector_view<T>() : adopt<T>(on, yours.get_buffer().get()).slice(0, yours.size());
}

/// The command queue behind `q`.
inline boost::compute::command_queue to_boost(const queue& q) {
    return boost::compute::command_queue(native_queue(q));
}

/// The begin and end of `r` as Boost.Compute's iterators, valid while `r` lives.
template <contiguous_range R>
auto to_boost(const R& r) {
    const native_range memory = native_buffer(r);
    const auto first = boost::compute::make_buffer_iterator<element_t<const R>>(
        boost::compute::buffer(memory.buffer), memory.offset);
    return std::pair(first, first + std::ptrdiff_t(memory.size));
}

} // namespace metakern
