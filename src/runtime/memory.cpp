// Makes device buffers, and keeps freed ones for reuse.

#include "runtime/memory.hpp"

#include "ir/raise.hpp"

#include <metakern/detail/checks.hpp>

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

namespace metakern::detail {
namespace {

constexpr std::size_t page = 4096;
constexpr std::size_t huge_page = std::size_t{2} << 20U;
constexpr std::size_t max_pooled_blocks = 64;
/// The pool keeps at most this fraction of the device's memory.
constexpr std::size_t pool_share = 16;

/// A CPU device's buffer in huge pages, which spare a large array most of its page faults and TLB misses.
cl_int try_create_in_huge_pages(const context_state& context, std::size_t bytes, block& made) {
    // A load waits for a recent store to the same place in another huge page, so buffers start at different
    // places. Otherwise a stencil runs up to four times slower.
    static std::atomic<std::size_t> turn = 0;
    const std::size_t stagger = turn++ % 61 * page;
    void* memory = std::aligned_alloc(huge_page, (stagger + bytes + huge_page - 1) / huge_page * huge_page);
    if (memory == nullptr)
        return CL_OUT_OF_HOST_MEMORY;
    madvise(memory, stagger + bytes, MADV_HUGEPAGE);
    cl_int status = CL_SUCCESS;
    made = make_block(cl::Buffer(context.handle, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes,
                                 static_cast<std::byte*>(memory) + stagger, &status),
                      bytes);
    if (status == CL_SUCCESS)
        status = made.buffer.setDestructorCallback([](cl_mem /*buffer*/, void* owned) { std::free(owned); },
                                                   memory);
    if (status != CL_SUCCESS) {
        made = {};
        std::free(memory);
    }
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

} // namespace

block make_block(cl::Buffer buffer, std::size_t capacity) {
    static std::atomic<std::uint64_t> next_serial = 1;
    return {std::move(buffer), capacity, next_serial++, {}};
}

std::size_t checked_bytes(const device_info& on, std::size_t count, std::size_t element_size) {
    if (count > on.max_allocation / element_size)
        raise("cannot allocate {} elements of {} bytes: the limit for one allocation on {} is {} bytes. "
              "Split the data into several vectors",
              count, element_size, on.name, on.max_allocation);
    return count * element_size;
}

block create_block(queue_state& on, std::size_t bytes) {
    block made;
    if (try_create(on, bytes, made) == CL_SUCCESS)
        return made;
    on.handle.finish();
    on.context->pool.clear();
    check(try_create(on, bytes, made),
          fmt::format("allocate {} bytes on {}", bytes, on.context->device.info.name));
    return made;
}

std::byte* map_whole(queue_state& on, const cl::Buffer& buffer, std::size_t bytes) {
    cl_int status = CL_SUCCESS;
    void* mapped = on.handle.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, nullptr,
                                              nullptr, &status);
    check(status, fmt::format("map {} bytes of host memory", bytes));
    return static_cast<std::byte*>(mapped);
}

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
    auto made = share<storage>(context, kept ? std::move(*kept) : create_block(on.state(), bytes));
    made->home = on;
    made->reusable = true;
    process_counters().allocated_bytes.fetch_add(needed, std::memory_order_relaxed);
    return {std::move(made), 0, count};
}

} // namespace metakern::detail
