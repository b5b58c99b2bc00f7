#include "runtime/pinned.hpp"

#include "runtime/memory.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace metakern::detail {
namespace {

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

} // namespace metakern::detail
