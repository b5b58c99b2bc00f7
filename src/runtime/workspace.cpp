#include "runtime/workspace.hpp"

#include "runtime/memory.hpp"
#include "runtime/transfer.hpp"

#include <cstring>

namespace metakern::detail {
namespace {

shared<storage> create_zeroed(queue_state& on, std::size_t bytes) {
    auto made = share<storage>(*on.context, create_block(on, bytes));
    zero_bytes(on, *made, bytes);
    return made;
}

/// A buffer in host memory that kernels write in place, on the drivers known to have one; else none.
cl::Buffer host_resident_buffer(const context_state& context, std::size_t bytes) {
    if (context.device.is_pocl_cpu)
        return {context.handle, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes};
    if (!context.device.is_nvidia)
        return {};
    using create_buffer_nv = cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
    constexpr cl_bitfield location_host = 1; // from cl_nv_create_buffer
    const cl::Platform platform(context.device.handle.getInfo<CL_DEVICE_PLATFORM>());
    const auto create_nv = reinterpret_cast<create_buffer_nv>(
        clGetExtensionFunctionAddressForPlatform(platform(), "clCreateBufferNV"));
    return cl::Buffer(create_nv == nullptr ? nullptr
                                           : create_nv(context.handle(), CL_MEM_READ_WRITE, location_host,
                                                       bytes, nullptr, nullptr));
}

workspace::report make_report(queue_state& on) {
    constexpr std::size_t bytes = workspace::mailbox_bytes;
    const cl::Buffer resident = host_resident_buffer(*on.context, bytes);
    if (resident() == nullptr)
        return {share<storage>(*on.context, create_block(on, bytes))};
    return {share<storage>(*on.context, make_block(resident, bytes)), map_whole(on, resident, bytes)};
}

std::unique_ptr<workspace> make_workspace(queue_state& on) {
    auto made = std::make_unique<workspace>();
    made->mailbox = make_report(on);
    made->fault = make_report(on);
    zero_bytes(on, *made->fault.memory, workspace::mailbox_bytes);
    made->counters = create_zeroed(on, granule);
    made->scratch = share<storage>(*on.context, create_block(on, workspace::scratch_bytes));
    return made;
}

/// What an empty mailbox starts with. A result that equals it is only slower.
constexpr std::uint64_t no_mail = 0xA5C3'9E17'6BD4'F289;

} // namespace

workspace_lease::workspace_lease(queue_state& from) : queue_(from) {
    {
        const std::lock_guard lock(from.workspace_mutex);
        if (!from.idle_workspaces.empty()) {
            held_ = std::move(from.idle_workspaces.back());
            from.idle_workspaces.pop_back();
            return;
        }
    }
    held_ = make_workspace(from);
}

workspace_lease::~workspace_lease() {
    const std::lock_guard lock(queue_.workspace_mutex);
    queue_.idle_workspaces.push_back(std::move(held_));
}

void workspace_lease::empty_mailbox() const {
    if (held_->mailbox.on_host == nullptr)
        return;
    if (std::exchange(held_->mailbox_unread, true))
        check(queue_.handle.finish(), "wait for a result");
    std::memcpy(held_->mailbox.on_host, &no_mail, sizeof no_mail);
}

void workspace_lease::read_mailbox(void* host, std::size_t bytes, bool one_store) const {
    if (held_->mailbox.on_host == nullptr)
        return read_bytes(queue_, *held_->mailbox.memory, 0, {1, bytes, bytes}, host);
    // The store lands microseconds before the driver reports its kernel done.
    const std::atomic_ref first_word(*reinterpret_cast<std::uint64_t*>(held_->mailbox.on_host));
    check(queue_.handle.flush(), "wait for a result");
    if (!one_store || !watch(std::chrono::milliseconds(1), [&] { return first_word.load() != no_mail; }))
        queue_.finish();
    std::memcpy(host, held_->mailbox.on_host, bytes);
    held_->mailbox_unread = false;
}

void workspace_lease::read_fault(void* host, std::size_t bytes) const {
    if (held_->fault.on_host == nullptr)
        return read_bytes(queue_, *held_->fault.memory, 0, {1, bytes, bytes}, host);
    queue_.finish();
    std::memcpy(host, held_->fault.on_host, bytes);
}

} // namespace metakern::detail
