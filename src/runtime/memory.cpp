// Allocation: the pool, host memory that a device can use, and workspaces.

#include "runtime/memory.hpp"

#include "ir/tape.hpp"

#include <metakern/detail/checks.hpp>

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace metakern::detail {
namespace {

/// Capacities are multiples of this, so that a vendor's word-sized read of the last element stays inside.
constexpr std::size_t granule = 128;
constexpr std::size_t huge_page = std::size_t{2} << 20U;
constexpr std::size_t max_pooled_blocks = 64;
/// The pool keeps at most this fraction of the device's memory.
constexpr std::size_t pool_share = 16;

block make_block(cl::Buffer buffer, std::size_t capacity) {
    static std::atomic<std::uint64_t> next_serial = 1;
    return {std::move(buffer), capacity, next_serial++, {}};
}

std::size_t checked_bytes(const device_info& on, std::size_t count, std::size_t element_size) {
    if (count > on.max_allocation / element_size)
        raise("cannot allocate {} elements of {} bytes: the limit for one allocation on {} is {} bytes. "
              "Split the data into "
              "several vectors",
              count, element_size, on.name, on.max_allocation);
    return count * element_size;
}

/// A CPU device's buffer in huge pages, which spare a large array most of its page faults and TLB misses.
cl_int try_create_in_huge_pages(const context_state& context, std::size_t bytes, block& made) {
    void* memory = std::aligned_alloc(huge_page, (bytes + huge_page - 1) / huge_page * huge_page);
    if (memory == nullptr)
        return CL_OUT_OF_HOST_MEMORY;
    madvise(memory, bytes, MADV_HUGEPAGE);
    cl_int status = CL_SUCCESS;
    made = make_block(
        cl::Buffer(context.handle, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, memory, &status), bytes);
    if (status == CL_SUCCESS)
        status = made.buffer.setDestructorCallback([](cl_mem /*buffer*/, void* owned) { std::free(owned); },
                                                   memory);
    if (status != CL_SUCCESS)
        std::free(memory);
    return status;
}

cl_int try_create(queue_state& on, std::size_t bytes, block& made) {
    if (on.context->device.is_pocl_cpu && bytes >= huge_page)
        return try_create_in_huge_pages(*on.context, bytes, made);
    cl_int status = CL_SUCCESS;
    made = make_block(cl::Buffer(on.context->handle, CL_MEM_READ_WRITE, bytes, nullptr, &status), bytes);
    if (status != CL_SUCCESS || on.context->device.info.shares_host_memory)
        return status;
    // Drivers allocate on first use. This makes them run out here, where the caller has lost nothing.
    const submission command(on);
    made.last_queue = on.handle;
    return on.handle.enqueueMigrateMemObjects({made.buffer}, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
}

block create(queue_state& on, std::size_t bytes) {
    block made;
    if (try_create(on, bytes, made) == CL_SUCCESS)
        return made;
    on.handle.finish();
    on.context->pool.clear();
    check(try_create(on, bytes, made),
          fmt::format("allocate {} bytes on {}", bytes, on.context->device.info.name));
    return made;
}

shared<storage> create_zeroed(queue_state& on, std::size_t bytes) {
    auto made = share<storage>(*on.context, create(on, bytes));
    zero_bytes(on, *made, 0, bytes);
    return made;
}

std::byte* map_whole(queue_state& on, const cl::Buffer& buffer, std::size_t bytes) {
    cl_int status = CL_SUCCESS;
    void* mapped = on.handle.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, nullptr,
                                              nullptr, &status);
    check(status, fmt::format("map {} bytes of host memory", bytes));
    return static_cast<std::byte*>(mapped);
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

std::unique_ptr<workspace> make_workspace(queue_state& on) {
    auto made = std::make_unique<workspace>();
    if (const cl::Buffer resident = host_resident_buffer(*on.context, workspace::mailbox_bytes);
        resident() != nullptr) {
        made->mailbox = share<storage>(*on.context, make_block(resident, workspace::mailbox_bytes));
        made->mailbox_on_host = map_whole(on, resident, workspace::mailbox_bytes);
    } else {
        made->mailbox = share<storage>(*on.context, create(on, workspace::mailbox_bytes));
    }
    made->fault = create_zeroed(on, workspace::mailbox_bytes);
    made->counters = create_zeroed(on, granule);
    made->scratch = share<storage>(*on.context, create(on, workspace::scratch_bytes));
    return made;
}

/// What an empty mailbox starts with. A result that equals it is only slower.
constexpr std::uint64_t no_mail = 0xA5C3'9E17'6BD4'F289;

struct pinned_table {
    std::mutex mutex;
    struct entry {
        queue on;
        cl::Buffer buffer;
        std::size_t bytes;
    };
    std::map<const void*, entry> by_address;
};

pinned_table& pinned_blocks() {
    static auto& table = *new pinned_table;
    return table;
}

} // namespace

std::optional<block> block_pool::take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto fits = std::find_if(blocks_.rbegin(), blocks_.rend(), [&](const block& b) {
        return b.capacity >= bytes && b.capacity - bytes <= bytes / 4;
    });
    if (fits == blocks_.rend())
        return std::nullopt;
    block found = std::move(*fits);
    blocks_.erase(std::next(fits).base());
    bytes_ -= found.capacity;
    return found;
}

void block_pool::give(block freed, std::size_t limit) {
    if (freed.capacity > limit)
        return;
    const std::lock_guard lock(mutex_);
    bytes_ += freed.capacity;
    blocks_.push_back(std::move(freed));
    while (bytes_ > limit || blocks_.size() > max_pooled_blocks) {
        bytes_ -= blocks_.front().capacity;
        blocks_.erase(blocks_.begin());
    }
}

void block_pool::clear() {
    const std::lock_guard lock(mutex_);
    blocks_.clear();
    bytes_ = 0;
}

storage::~storage() {
    if (known_outside) {
        const std::lock_guard lock(context.shared_outside_mutex);
        if (const auto entry = context.shared_outside.find(memory.buffer());
            entry != context.shared_outside.end() && entry->second == this)
            context.shared_outside.erase(entry);
    }
    if (reusable)
        context.pool.give(std::move(memory), context.device.info.global_memory / pool_share);
    memory = {}; // before `home` lets go of the context
}

region region::part(std::size_t first, std::size_t n) const {
    check_slice(first, n, count);
    return {buffer, offset + first, n};
}

const queue& region::home() const {
    return buffer && buffer->home ? *buffer->home : default_queue();
}

region allocate(const queue& on, std::size_t count, std::size_t element_size) {
    context_state& context = *on.state().context;
    const std::size_t needed = checked_bytes(context.device.info, count, element_size);
    const std::size_t bytes = std::min((std::max(needed, std::size_t{1}) + granule - 1) / granule * granule,
                                       context.device.info.max_allocation);
    std::optional<block> kept = context.pool.take(bytes);
    auto made = share<storage>(context, kept ? std::move(*kept) : create(on.state(), bytes));
    made->home = on;
    made->reusable = true;
    process_counters().allocated_bytes.fetch_add(needed, std::memory_order_relaxed);
    return {std::move(made), 0, count};
}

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

pinned_block make_pinned(queue_state& on, std::size_t bytes) {
    cl_int status = CL_SUCCESS;
    const cl::Buffer buffer(on.context->handle, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr,
                            &status);
    check(status, fmt::format("allocate {} bytes of pinned host memory", bytes));
    return {buffer, map_whole(on, buffer, bytes)};
}

void* allocate_pinned(const queue& on, std::size_t count, std::size_t element_size) {
    const std::size_t bytes =
        std::max(checked_bytes(on.device().info(), count, element_size), std::size_t{1});
    const pinned_block made = make_pinned(on.state(), bytes);
    const std::lock_guard lock(pinned_blocks().mutex);
    pinned_blocks().by_address.emplace(made.host, pinned_table::entry{on, made.buffer, bytes});
    return made.host;
}

bool is_pinned(const void* memory) {
    pinned_table& table = pinned_blocks();
    const std::lock_guard lock(table.mutex);
    auto block = table.by_address.upper_bound(memory);
    return block != table.by_address.begin() &&
           (--block, std::less<const void*>()(memory, static_cast<const std::byte*>(block->first) +
                                                          block->second.bytes));
}

void free_pinned(void* memory) noexcept {
    std::unique_lock lock(pinned_blocks().mutex);
    const auto entry = pinned_blocks().by_address.extract(memory);
    lock.unlock();
    if (!entry.empty())
        entry.mapped().on.state().handle.enqueueUnmapMemObject(entry.mapped().buffer, memory);
}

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
    if (held_->mailbox_on_host == nullptr)
        return;
    if (std::exchange(held_->mailbox_unread, true))
        check(queue_.handle.finish(), "wait for a result");
    std::memcpy(held_->mailbox_on_host, &no_mail, sizeof no_mail);
}

void workspace_lease::read_mailbox(void* host, std::size_t bytes, bool one_store) const {
    if (held_->mailbox_on_host == nullptr)
        return read_bytes(queue_, *held_->mailbox, 0, {1, bytes, bytes}, host);
    // The store lands microseconds before the driver reports its kernel done.
    const bool is_gpu = queue_.context->device.is_nvidia;
    const std::atomic_ref first_word(*reinterpret_cast<std::uint64_t*>(held_->mailbox_on_host));
    check(queue_.handle.flush(), "wait for a result");
    if (!one_store || !(is_gpu || queue_.spares_a_core) ||
        !watch(is_gpu ? std::chrono::milliseconds(1) : cpu_watch,
               [&] { return first_word.load() != no_mail; }))
        queue_.finish();
    std::memcpy(host, held_->mailbox_on_host, bytes);
    held_->mailbox_unread = false;
}

} // namespace metakern::detail
