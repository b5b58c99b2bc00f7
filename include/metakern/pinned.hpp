#pragma once

#include <metakern/detail/memory.hpp>

namespace metakern {

/// A standard allocator of page-locked host memory, which a GPU reads and writes at the full speed of its
/// bus.
template <class T>
class pinned_allocator {
public:
    /// For std::allocator_traits.
    using value_type = T;

    /// For the device of the default queue.
    pinned_allocator() : queue_(default_queue()) {}
    /// For the device of `on`, a queue that it keeps alive.
    pinned_allocator(const metakern::queue& on) : queue_(on) {}
    /// @{ For the queue of the other allocator.
    pinned_allocator(const pinned_allocator&) = default;
    template <class U>
    pinned_allocator(const pinned_allocator<U>& other) : queue_(other.queue()) {}
    pinned_allocator& operator=(const pinned_allocator&) = default;
    /// @}
    ~pinned_allocator() = default;

    /// Room for `count` elements. Throws an `error`, not std::bad_alloc, beyond what the device can allocate.
    T* allocate(std::size_t count) {
        return static_cast<T*>(detail::allocate_pinned(queue_, count, sizeof(T)));
    }
    /// Frees what any pinned_allocator gave, without waiting.
    void deallocate(T* memory, std::size_t /*count*/) noexcept { detail::free_pinned(memory); }
    /// The queue in whose context it allocates.
    [[nodiscard]] const metakern::queue& queue() const { return queue_; }

    /// Whether both have the same queue.
    friend bool operator==(const pinned_allocator&, const pinned_allocator&) = default;

private:
    metakern::queue queue_;
};

/// A host vector in page-locked memory.
template <class T>
using pinned_vector = std::vector<T, pinned_allocator<T>>;

} // namespace metakern
