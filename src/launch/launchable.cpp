// Hands a kernel its arguments, and to a queue.

#include "launch/geometry.hpp"

namespace metakern::detail {

namespace {

constexpr std::size_t brief_items = std::size_t{1} << 16U;

} // namespace

void launchable::set_argument(cl_uint index, std::optional<std::uint64_t> identity, std::size_t bytes,
                              const void* value) {
    std::optional<std::uint64_t>& last = last_arguments[index];
    if (identity && last == identity)
        return;
    last.reset();
    if (const cl_int status = clSetKernelArg(handle(), index, bytes, value); status != CL_SUCCESS)
        throw_status(status,
                     fmt::format("set argument {} of {}, of {} bytes", index + 1, printed.name, bytes));
    last = identity;
}

void launchable::set_buffer(cl_uint index, storage* memory, submission& command) {
    if (memory != nullptr)
        command.claim(*memory);
    cl_mem buffer = memory != nullptr ? memory->memory.buffer() : nullptr;
    set_argument(index, memory != nullptr ? memory->memory.serial : 0, sizeof(cl_mem), &buffer);
}

void launchable::enqueue(queue_state& on, submission& command, const geometry& cut, cl::Event* done) {
    const device_state& device = on.context->device;
    if (device.runs_kernels_singly)
        command.claim(program->last_queue);
    // Groups of many work-items are short, and come and go too fast to crowd the host out.
    const nd_range& bulk = cut.ranges[0];
    const bool spares_a_core =
        device.is_pocl_cpu && device.info.compute_units > 1 &&
        items_in(bulk.size) <
            std::max<std::size_t>(device.info.compute_units, items_in(bulk.group) > 1 ? brief_items : 0);
    cl::Event event;
    for (unsigned k = 0; k < cut.count; ++k) {
        const nd_range& r = cut.ranges[k];
        const cl_int status = clEnqueueNDRangeKernel(
            on.handle(), handle(), cut.dimensions, r.origin.data(), r.size.data(), r.group.data(), 0, nullptr,
            (done != nullptr || spares_a_core) && k + 1 == cut.count ? &event() : nullptr);
        if (status != CL_SUCCESS)
            throw_status(
                status, fmt::format("launch {} in groups of {} work-items", printed.name, items_in(r.group)));
    }
    if (done != nullptr)
        *done = event;
    on.brief_launch = spares_a_core ? std::move(event) : cl::Event();
    process_counters().launches.fetch_add(1, std::memory_order_relaxed);
}

} // namespace metakern::detail
