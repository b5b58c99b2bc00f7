#pragma once

#include <metakern/device.hpp>

namespace metakern {
namespace detail {
struct queue_state;
}

/// An ordered stream of work on one device. Copies refer to the same queue, and any thread may use it.
class queue {
public:
    /// A new queue. The library's queues on one device share a context.
    explicit queue(const metakern::device& on);
    /// @private
    explicit queue(detail::shared<detail::queue_state> state) : state_(std::move(state)) {}

    /// The device that runs its work.
    [[nodiscard]] metakern::device device() const;
    /// Waits for all work on this queue.
    void finish() const;
    /// Returns to the driver the freed buffers that this queue's context keeps for reuse.
    void release_unused_memory() const;
    /// @private
    [[nodiscard]] detail::queue_state& state() const;

    /// Whether one is a copy of the other.
    friend bool operator==(const queue&, const queue&) = default;

private:
    detail::shared<detail::queue_state> state_;
};

/// The process-wide queue of default_device().
const queue& default_queue();

/// The process-wide queue of `on`.
const queue& shared_queue(const device& on);

/// The process-wide queue of `devices(type)[index]`. Throws if there is no such device.
const queue& shared_queue(device_type type, std::size_t index = 0);

namespace detail {

/// While it lives, this thread's calls run on the given queue; with null, on their operands'.
class queue_choice {
public:
    explicit queue_choice(const queue* chosen);
    queue_choice(const queue_choice&) = delete;
    queue_choice& operator=(const queue_choice&) = delete;
    ~queue_choice();

    /// The innermost choice, or null.
    static const queue* current();

private:
    const queue* previous_;
};

} // namespace detail
} // namespace metakern
