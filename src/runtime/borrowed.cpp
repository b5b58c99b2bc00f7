#include "runtime/borrowed.hpp"

#include "ir/raise.hpp"
#include "runtime/memory.hpp"

namespace metakern::detail {

void share_outside(storage& memory) {
    const std::lock_guard lock(memory.context.shared_outside_mutex);
    memory.reusable = false;
    memory.known_outside = true;
    memory.context.shared_outside[memory.memory.buffer()] = &memory;
}

region adopt_buffer(const queue& on, cl::Buffer buffer, std::size_t element_size) {
    context_state& context = *on.state().context;
    cl_int status = CL_SUCCESS;
    region whole{{}, 0, buffer.getInfo<CL_MEM_SIZE>(&status) / element_size};
    check(status, "adopt a buffer");
    if (buffer.getInfo<CL_MEM_CONTEXT>()() != context.handle())
        raise("the buffer belongs to another context than the queue: adopt a queue of the buffer's context");
    if (const cl::Memory parent = buffer.getInfo<CL_MEM_ASSOCIATED_MEMOBJECT>();
        parent() != nullptr && buffer.getInfo<CL_MEM_OFFSET>() % element_size == 0) {
        whole.offset = buffer.getInfo<CL_MEM_OFFSET>() / element_size;
        buffer = cl::Buffer(parent(), true);
    }
    {
        const std::lock_guard lock(context.shared_outside_mutex);
        storage*& known = context.shared_outside[buffer()];
        if (known != nullptr && known->retain_if_owned()) {
            whole.buffer = shared(known);
            known->release();
        } else {
            whole.buffer = share<storage>(context, make_block(buffer, buffer.getInfo<CL_MEM_SIZE>()));
            known = whole.buffer.get();
            known->known_outside = true;
            known->home = on;
            if (context.device.info.shares_host_memory)
                known->address_phase =
                    reinterpret_cast<std::uintptr_t>(buffer.getInfo<CL_MEM_HOST_PTR>()) % granule;
        }
    }
    // The user's work on it so far is taken to be on this queue.
    submission(on.state()).claim(*whole.buffer);
    return whole;
}

shared<storage> wrap_host(const queue& on, void* data, std::size_t bytes, bool writable) {
    checked_bytes(on.device().info(), bytes, 1);
    cl_int status = CL_SUCCESS;
    const cl::Buffer buffer(on.state().context->handle,
                            (writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY) | CL_MEM_USE_HOST_PTR, bytes,
                            data, &status);
    check(status, "share host memory with the device");
    auto made = share<storage>(*on.state().context, make_block(buffer, bytes));
    made->address_phase = reinterpret_cast<std::uintptr_t>(data) % granule;
    return made;
}

void reclaim_host(const queue& on, storage& wrapped, bool written) {
    queue_state& q = on.state();
    // Other drivers may have worked on a copy, which mapping writes back.
    if (written && !q.context->device.is_pocl_cpu)
        q.handle.enqueueUnmapMemObject(wrapped.memory.buffer,
                                       map_whole(q, wrapped.memory.buffer, wrapped.memory.capacity));
    on.finish();
}

} // namespace metakern::detail
