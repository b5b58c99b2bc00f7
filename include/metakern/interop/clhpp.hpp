#pragma once

/// @file
/// OpenCL-CLHPP's objects, under your own CL_HPP_ settings: define them before this header.

#include <metakern/interop/opencl.hpp>

#include <CL/opencl.hpp>

namespace metakern {

/// A queue that enqueues on yours.
inline queue adopt(const cl::CommandQueue& yours) {
    return adopt(yours());
}

/// Your buffer as elements of T.
template <storable T>
vector_view<T> adopt(const queue& on, const cl::Buffer& yours) {
    return adopt<T>(on, yours());
}

/// Makes the later work on `q` wait for your event.
inline void wait_for(const queue& q, const cl::Event& yours) {
    wait_for(q, yours());
}

/// The command queue behind `q`.
inline cl::CommandQueue to_clhpp(const queue& q) {
    return cl::CommandQueue(native_queue(q), true);
}

/// The whole buffer behind `v`. It may be longer than `v`.
template <class T>
cl::Buffer to_clhpp(const vector<T>& v) {
    return cl::Buffer(native_buffer(v).buffer, true);
}

} // namespace metakern
