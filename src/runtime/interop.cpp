#include "ir/raise.hpp"
#include "runtime/borrowed.hpp"

#include <metakern/interop/opencl.hpp>

namespace metakern {

using namespace detail;

namespace {

void require_handle(const void* handle, std::string_view what) {
    if (handle == nullptr)
        raise("cannot use a null {}", what);
}

} // namespace

region detail::adopt_memory(const queue& on, cl_mem buffer, std::size_t element_size) {
    require_handle(buffer, "cl_mem");
    return adopt_buffer(on, detail::cl::Buffer(buffer, true), element_size);
}

cl_mem detail::expose_memory(const region& memory) {
    if (!memory.buffer)
        return nullptr;
    submission(memory.home().state()).claim(*memory.buffer);
    share_outside(*memory.buffer);
    return memory.buffer->memory.buffer();
}

queue adopt(cl_command_queue yours) {
    require_handle(yours, "cl_command_queue");
    return adopt_queue(detail::cl::CommandQueue(yours, true));
}

queue adopt(cl_context yours, cl_device_id device) {
    require_handle(yours, "cl_context");
    require_handle(device, "cl_device_id");
    cl_int status = CL_SUCCESS;
    const detail::cl::CommandQueue made(detail::cl::Context(yours, true), detail::cl::Device(device, true), 0,
                                        &status);
    check(status, "create a queue in the adopted context");
    return adopt_queue(made);
}

cl_command_queue native_queue(const queue& q) {
    return q.state().handle();
}

cl_context native_context(const queue& q) {
    return q.state().context->handle();
}

cl_device_id native_device(const device& d) {
    return d.state().handle();
}

void wait_for(const queue& q, cl_event yours) {
    require_handle(yours, "cl_event");
    const submission command(q.state());
    check(clEnqueueBarrierWithWaitList(native_queue(q), 1, &yours, nullptr), "wait for an event");
}

cl_event mark(const queue& q) {
    const submission command(q.state());
    cl_event done = nullptr;
    check(clEnqueueMarkerWithWaitList(native_queue(q), 0, nullptr, &done), "make an event");
    check(clFlush(native_queue(q)), "make an event");
    return done;
}

} // namespace metakern
