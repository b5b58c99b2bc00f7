#pragma once

// What the public handles point to. Process-wide objects are never destroyed, so that the library works from
// static and thread_local destructors.

#include "runtime/opencl.hpp"

#include <metakern/detail/function_ref.hpp>
#include <metakern/detail/memory.hpp>

#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

namespace metakern::detail {

struct context_state;

struct device_state {
    cl::Device handle;
    device_info info;
    std::array<std::size_t, 3> max_group_extents{};
    bool has_64_bit_sizes = false;
    bool is_nvidia = false;
    unsigned nvidia_generation = 0; ///< its major compute capability
    bool is_pocl_cpu = false;
    /// PoCL before 6 aborts when one kernel runs on two queues at once, with different grids.
    bool runs_kernels_singly = false;

    mutable std::mutex mutex;
    mutable std::weak_ptr<context_state> context; ///< the one that the library's queues share
    mutable std::optional<queue> shared_queue;
};

/// The state of a device, listed or not.
const device_state& state_of(const cl::Device& handle);

/// A driver's buffer, and the queue that used it last.
struct block {
    cl::Buffer buffer;
    std::size_t capacity = 0;
    std::uint64_t serial = 0; ///< unlike a handle, never used again
    cl::CommandQueue last_queue;
};

/// Freed buffers, kept because a driver takes far longer to make one than a small kernel takes to run.
class block_pool {
public:
    /// A kept block that is at most a quarter too large.
    std::optional<block> take(std::size_t bytes);
    /// Keeps `freed`, and drops the oldest blocks beyond `limit` bytes.
    void give(block freed, std::size_t limit);
    void clear();

private:
    std::mutex mutex_;
    std::vector<block> blocks_; ///< oldest first
    std::size_t bytes_ = 0;
};

/// What the cache keeps in memory for a context.
struct context_attachment {
    context_attachment() = default;
    context_attachment(const context_attachment&) = delete;
    context_attachment& operator=(const context_attachment&) = delete;
    virtual ~context_attachment() = default;
};

/// An OpenCL context, as used for one device.
struct context_state {
    context_state(const device_state& on, cl::Context made) : device(on), handle(std::move(made)) {}

    const device_state& device;
    cl::Context handle;
    /// Held from claiming buffers and setting a kernel's arguments until the command is enqueued.
    std::mutex submit;
    block_pool pool;
    /// The buffers that users know by handle, so that adopting one again finds the same storage.
    std::map<cl_mem, storage*> shared_outside;
    std::mutex shared_outside_mutex;
    std::unique_ptr<context_attachment> kernels; ///< guarded by `submit`
};

struct storage : counted {
    storage(context_state& in, block made) : context(in), memory(std::move(made)) {}
    storage(const storage&) = delete;
    storage& operator=(const storage&) = delete;
    ~storage() override;

    context_state& context;
    block memory;
    std::optional<queue> home;             ///< keeps the context alive; a queue's own scratch has none
    std::size_t address_phase = 0;         ///< of memory that the host allocated: its address modulo 128
    std::atomic<bool> in_transfer = false; ///< a thread is moving its bytes outside the context's lock
    std::atomic<bool> known_outside = false;
    std::atomic<bool> reusable = false; ///< whether nothing outside the library refers to the buffer
};

/// Small memory that the host reads back, and scratch for a reduction. One call at a time leases it.
struct workspace {
    static constexpr std::size_t mailbox_bytes = 4096;
    static constexpr std::size_t scratch_bytes = 256 * 1024;

    /// A buffer of mailbox_bytes that the host reads.
    struct report {
        shared<storage> memory;
        std::byte* on_host = nullptr; ///< where the device writes it in place
    };

    report mailbox, fault;
    bool mailbox_unread = false; ///< a call that failed may have left a kernel to write it
    shared<storage> counters;    ///< zero between launches
    shared<storage> scratch;
    region stamped; ///< see skeleton::call::stamped()
    std::uint32_t stamp = 0;
};

/// Page-locked host memory, and the buffer that is mapped to hold it.
struct pinned_block {
    cl::Buffer buffer;
    std::byte* host = nullptr;
};

struct queue_state : counted {
    queue_state(std::shared_ptr<context_state> in, cl::CommandQueue made);
    queue_state(const queue_state&) = delete;
    queue_state& operator=(const queue_state&) = delete;
    ~queue_state() override;

    /// Waits for every command.
    void finish();

    std::shared_ptr<context_state> context;
    cl::CommandQueue handle;

    bool out_of_order = false;

    std::mutex workspace_mutex;
    std::vector<std::unique_ptr<workspace>> idle_workspaces;
    /// The last launch, if it left a core of a CPU device idle, on which the host may watch for its end.
    /// Guarded by the context's lock.
    cl::Event brief_launch;
    std::mutex staging_mutex;
    pinned_block staging; ///< made on first use
};

/// Polls `done` for up to `limit`, and returns whether it came true. A thread that sleeps takes longer to
/// wake than a small kernel to run.
bool watch(std::chrono::microseconds limit, function_ref<bool()> done);

/// A queue on a context and command queue that the user made.
queue adopt_queue(const cl::CommandQueue& handle);

/// One command on a queue. It holds the context's lock, and orders the command after earlier uses of its
/// buffers.
class submission {
public:
    explicit submission(queue_state& on);
    submission(const submission&) = delete;
    submission& operator=(const submission&) = delete;
    ~submission();

    void claim(storage& used) {
        if (used.in_transfer.load(std::memory_order_acquire))
            used.in_transfer.wait(true);
        claim(used.memory.last_queue);
    }
    /// `last_queue` is where the thing claimed was used last, and becomes this queue.
    void claim(cl::CommandQueue& last_queue) {
        if (last_queue() != queue_.handle())
            join(last_queue);
    }

private:
    void join(cl::CommandQueue& last_queue);

    queue_state& queue_;
    std::lock_guard<std::mutex> lock_;
};

/// Whether the process is ending, so that nothing may be left running.
bool is_exiting();
/// False only if all memory and queues share one context.
bool may_have_several_contexts();
/// Registers what must finish, after the queues, when the process or the calling thread ends.
void drain_at_exit(void (*drain)());

struct counters {
    std::atomic<std::uint64_t> builds, disk_hits, launches, allocated_bytes;
};
counters& process_counters();

} // namespace metakern::detail
