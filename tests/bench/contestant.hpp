#pragma once

// What every entrant in a race gives. Peers include this header, and none of metakern's.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace bench {

/// Leaves new elements unwritten, so that their pages can be first touched in parallel.
template <class T>
struct lazy_allocator : std::allocator<T> {
    template <class U>
    struct rebind {
        using other = lazy_allocator<U>;
    };
    template <class U, class... Args>
    void construct(U* place, const Args&... args) {
        if constexpr (sizeof...(args) > 0)
            std::construct_at(place, args...);
    }
};

template <class T>
using unwritten = std::vector<T, lazy_allocator<T>>;
using bytes = unwritten<std::byte>;

template <class T>
bytes as_bytes(const T* values, std::size_t count) {
    const auto* first = reinterpret_cast<const std::byte*>(values);
    return {first, first + count * sizeof(T)};
}

/// One way to do a job.
struct contestant {
    std::string name;
    /// Does the job and waits for it. A number is brought to the host.
    std::function<void()> run;
    /// What the last run gave.
    std::function<bytes()> result;
    /// Restores the input of a job that works in place. It is not timed, and precedes the first run.
    std::function<void()> reset = {};
    /// The seconds of the last run, where it times itself.
    std::function<double()> own_time = {};
};

/// The Runner is made at the first reset, so that a failure to make it counts against it alone.
template <class Runner, class... Args>
contestant contestant_of(const char* name, const Args&... args) {
    const auto r = std::make_shared<std::unique_ptr<Runner>>();
    return {name, [r] { (*r)->run(); }, [r] { return (*r)->result(); },
            [r, args...] {
                if (!*r)
                    *r = std::make_unique<Runner>(args...);
                (*r)->reset();
            }};
}

} // namespace bench
