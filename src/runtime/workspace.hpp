#pragma once

#include "runtime/state.hpp"

namespace metakern::detail {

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
    /// Waits for the queue, and copies the start of the fault buffer.
    void read_fault(void* host, std::size_t bytes) const;

private:
    queue_state& queue_;
    std::unique_ptr<workspace> held_;
};

} // namespace metakern::detail
