#pragma once

/// @file
/// ViennaCL's context and vectors. Define VIENNACL_WITH_OPENCL, as ViennaCL asks.

#include <metakern/interop/opencl.hpp>
#include <metakern/views.hpp>

#include <viennacl/vector.hpp>

namespace metakern {

/// A queue that enqueues on the context's current one.
inline queue adopt(viennacl::ocl::context& yours) {
    return adopt(yours.get_queue().handle().get());
}

/// The elements of your vector, without its padding, until it is next resized.
template <storable T>
vector_view<T> adopt(const queue& on, const viennacl::vector<T>& yours) {
    return yours.size() == 0 ? vector_view<T>()
                             : adopt<T>(on, yours.handle().opencl_handle().get()).slice(0, yours.size());
}

/// Makes ViennaCL's context number `id`, which must be unused so far, work on `q`, and switches to it.
inline void share_with_viennacl(const queue& q, long id) {
    viennacl::ocl::setup_context(id, native_context(q), native_device(q.device()), native_queue(q));
    viennacl::ocl::switch_context(id);
}

/// The elements of `r` as a ViennaCL vector in its current context, which must be that of `r`.
template <contiguous_range R>
viennacl::vector_base<element_t<const R>> to_viennacl(const R& r) {
    const native_range memory = native_buffer(r);
    return viennacl::vector_base<element_t<const R>>(memory.buffer, memory.size, memory.offset);
}

} // namespace metakern
