#include "runtime/settings.hpp"
#include "runtime/state.hpp"
#include "runtime/timeline.hpp"

#include <metakern/error.hpp>
#include <metakern/inspect.hpp>

#include <unistd.h>

#include <set>
#include <thread>

namespace metakern {
namespace detail {
namespace {

thread_local const queue* chosen_queue = nullptr;

struct process_state {
    std::mutex mutex;
    std::set<queue_state*> queues;
    std::map<std::pair<cl_context, cl_device_id>, std::weak_ptr<context_state>> contexts;
    std::atomic<void (*)()> drain = nullptr;
    std::atomic<bool> exiting = false, several_contexts = false;
    pid_t owner = getpid();
};

process_state& process() {
    static auto& state = *new process_state;
    return state;
}

/// A driver's threads crash if its static objects are destroyed while they compile or run a kernel.
void finish_everything() {
    if (process().owner != getpid())
        return; // a forked child has none of the threads that would be waited for
    std::vector<cl::CommandQueue> handles;
    // After the first time, each command finishes itself, and the driver's thread_locals may be gone.
    if (!process().exiting.exchange(true)) {
        const std::lock_guard lock(process().mutex);
        for (const queue_state* q : process().queues)
            handles.push_back(q->handle);
    }
    for (const cl::CommandQueue& handle : handles)
        handle.finish();
    if (const auto drain = process().drain.load())
        drain();
    timeline::flush();
}

/// A thread's thread_local objects end before any static one, which no atexit handler can promise: drivers
/// register theirs later. One that has been made also keeps a plug-in that holds this library loaded.
struct exit_guard {
    exit_guard() = default;
    exit_guard(const exit_guard&) = delete;
    exit_guard& operator=(const exit_guard&) = delete;
    ~exit_guard() {
        if (gettid() == getpid())
            finish_everything();
        else if (const auto drain = process().drain.load())
            drain();
    }
};

bool guard_this_thread() {
    thread_local const exit_guard guard;
    return true;
}

[[maybe_unused]] const bool main_thread_is_guarded = guard_this_thread();

std::shared_ptr<context_state> context_for(const device_state& on, const cl::Context& handle) {
    const std::lock_guard lock(process().mutex);
    std::erase_if(process().contexts, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<context_state>& known = process().contexts[{handle(), on.handle()}];
    std::shared_ptr<context_state> context = known.lock();
    if (!context)
        known = context = std::make_shared<context_state>(on, handle);
    process().several_contexts = process().contexts.size() > 1;
    return context;
}

/// The caller holds the device's mutex.
shared<queue_state> make_queue(const device_state& on) {
    cl_int status = CL_SUCCESS;
    std::shared_ptr<context_state> context = on.context.lock();
    if (!context) {
        const cl::Context handle(on.handle, nullptr, nullptr, nullptr, &status);
        check(status, "create a context on " + on.info.name);
        on.context = context = context_for(on, handle);
    }
    const cl_command_queue_properties properties =
        settings::get().trace_file.empty() ? 0 : CL_QUEUE_PROFILING_ENABLE;
    cl::CommandQueue handle(context->handle, on.handle, properties, &status);
    check(status, "create a queue on " + on.info.name);
    return share<queue_state>(std::move(context), std::move(handle));
}

} // namespace

queue_state::queue_state(std::shared_ptr<context_state> in, cl::CommandQueue made)
    : context(std::move(in)), handle(std::move(made)) {
    const cl_command_queue_properties properties = handle.getInfo<CL_QUEUE_PROPERTIES>();
    out_of_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;

    // Made after the driver's own thread_locals, this guard ends before them.
    thread_local const exit_guard guard;
    // For exit() on a thread that has no guard.
    [[maybe_unused]] static const int registered = std::atexit(finish_everything);
    const std::lock_guard lock(process().mutex);
    process().queues.insert(this);
}

queue_state::~queue_state() {
    handle.finish();
    for (const auto& idle : idle_workspaces) {
        for (const workspace::report* mapped : {&idle->mailbox, &idle->fault}) {
            if (mapped->on_host != nullptr)
                handle.enqueueUnmapMemObject(mapped->memory->memory.buffer, mapped->on_host);
        }
    }
    if (staging.host != nullptr)
        handle.enqueueUnmapMemObject(staging.buffer, staging.host);
    handle.finish();
    const std::lock_guard lock(process().mutex);
    process().queues.erase(this);
}

bool watch(std::chrono::microseconds limit, function_ref<bool()> done) {
    for (const auto end = std::chrono::steady_clock::now() + limit; !done(); std::this_thread::yield()) {
        if (std::chrono::steady_clock::now() > end)
            return false;
    }
    return true;
}

void queue_state::finish() {
    constexpr std::string_view what = "finish the queue's work";
    std::unique_lock lock(context->submit);
    const cl::Event last = std::move(brief_launch);
    lock.unlock();
    if (last() != nullptr) {
        check(handle.flush(), what);
        // Not for long, since the kernel may want that core after all.
        watch(std::chrono::microseconds(100),
              [&] { return last.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() <= CL_COMPLETE; });
    }
    check(handle.finish(), what);
}

queue adopt_queue(const cl::CommandQueue& handle) {
    cl_int status = CL_SUCCESS;
    const cl::Context context = handle.getInfo<CL_QUEUE_CONTEXT>(&status);
    check(status, "adopt a command queue");
    return queue(
        share<queue_state>(context_for(state_of(handle.getInfo<CL_QUEUE_DEVICE>()), context), handle));
}

submission::submission(queue_state& on) : queue_(on), lock_(on.context->submit) {
    if (on.out_of_order)
        check(on.handle.enqueueBarrierWithWaitList(), "order an out-of-order queue");
}

submission::~submission() {
    if (queue_.out_of_order)
        queue_.handle.enqueueBarrierWithWaitList();
    if (process().exiting.load(std::memory_order_relaxed))
        queue_.handle.finish();
}

void submission::join(cl::CommandQueue& last_queue) {
    if (last_queue() != nullptr) {
        std::vector<cl::Event> done(1);
        check(last_queue.enqueueMarkerWithWaitList(nullptr, done.data()), "order two queues");
        check(last_queue.flush(), "order two queues");
        check(queue_.handle.enqueueBarrierWithWaitList(&done), "order two queues");
    }
    last_queue = queue_.handle;
}

bool may_have_several_contexts() {
    return process().several_contexts;
}

bool is_exiting() {
    return process().exiting;
}

void drain_at_exit(void (*drain)()) {
    process().drain = drain;
    guard_this_thread();
}

counters& process_counters() {
    static counters counts{};
    return counts;
}

queue_choice::queue_choice(const queue* chosen) : previous_(std::exchange(chosen_queue, chosen)) {}

queue_choice::~queue_choice() {
    chosen_queue = previous_;
}

const queue* queue_choice::current() {
    return chosen_queue;
}

} // namespace detail

queue::queue(const metakern::device& on) {
    const std::lock_guard lock(on.state().mutex);
    state_ = detail::make_queue(on.state());
}

detail::queue_state& queue::state() const {
    if (!state_)
        throw error("this queue was moved from");
    return *state_;
}

device queue::device() const {
    return metakern::device(state().context->device);
}

void queue::finish() const {
    state().finish();
}

void queue::release_unused_memory() const {
    state().context->pool.clear();
}

const queue& shared_queue(const device& on) {
    const detail::device_state& state = on.state();
    const std::lock_guard lock(state.mutex);
    if (!state.shared_queue)
        state.shared_queue.emplace(detail::make_queue(state));
    return *state.shared_queue;
}

const queue& default_queue() {
    static const queue* const chosen = &shared_queue(default_device());
    return *chosen;
}

statistics stats() {
    const detail::counters& counts = detail::process_counters();
    return {counts.builds, counts.disk_hits, counts.launches, counts.allocated_bytes};
}

} // namespace metakern
