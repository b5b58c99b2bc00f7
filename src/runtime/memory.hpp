#pragma once

#include "runtime/state.hpp"

namespace metakern::detail {

/// The caller's bytes as a buffer. The device works on them in place where it shares the host's memory.
shared<storage> wrap_host(const queue& on, void* data, std::size_t bytes, bool writable);
/// Waits for the work on wrapped memory, and makes its writes visible to the host.
void reclaim_host(const queue& on, storage& wrapped, bool written);
/// All of a buffer that the user holds. A sub-buffer becomes a part of its parent, so that overlap is seen.
region adopt_buffer(const queue& on, cl::Buffer buffer, std::size_t element_size);
/// Notes that the user has the handle, so that the buffer is never reused.
void share_outside(storage& memory);

pinned_block make_pinned(queue_state& on, std::size_t bytes);
/// Whether the address lies in memory from pinned_allocator.
bool is_pinned(const void* memory);

/// Moves bytes on a given queue. `layout` and the offsets count bytes.
void write_bytes(queue_state& on, storage& target, std::size_t offset, pitched layout, const void* host);
void read_bytes(queue_state& on, storage& source, std::size_t offset, pitched layout, void* host);
void copy_bytes(queue_state& on, storage& source, std::size_t offset, storage& target, std::size_t bytes);
void zero_bytes(queue_state& on, storage& target, std::size_t offset, std::size_t bytes);

/// One of a queue's workspaces, for the length of a call.
class workspace_lease {
public:
    explicit workspace_lease(queue_state& from);
    workspace_lease(const workspace_lease&) = delete;
    workspace_lease& operator=(const workspace_lease&) = delete;
    ~workspace_lease();

    workspace* operator->() const { return held_.get(); }
    /// Call it before launching the kernel that writes the mailbox.
    void empty_mailbox() const;
    /// Waits for the start of the mailbox, and copies it. If `one_store` writes it, that may be before the
    /// queue has finished.
    void read_mailbox(void* host, std::size_t bytes, bool one_store) const;

private:
    queue_state& queue_;
    std::unique_ptr<workspace> held_;
};

} // namespace metakern::detail
