#pragma once

#include <metakern/detail/function_ref.hpp>

#include <concepts>
#include <cstdint>
#include <string>
#include <vector>

namespace metakern {

/// Counts for this process.
struct statistics {
    std::uint64_t builds = 0;          ///< programs built from source
    std::uint64_t disk_hits = 0;       ///< programs loaded from the disk cache
    std::uint64_t launches = 0;        ///< kernels launched
    std::uint64_t allocated_bytes = 0; ///< device memory requested so far, reused buffers included
};

/// The counts so far, of all threads. It does not wait for the device.
statistics stats();

/// Waits until the kernels launched so far are in the disk cache. A process that ends normally does this
/// itself.
void flush_cache();

/// A kernel as a driver built it.
struct built_kernel {
    std::string name;             ///< as in the source
    std::string source;           ///< the OpenCL C
    std::string annotated_source; ///< the source with the C++ place of each statement in a comment
    std::string log;              ///< the compiler's messages
    std::string binary;           ///< PTX on NVIDIA
};

namespace detail {
std::vector<built_kernel> watch_launches(function_ref<void()> work, bool with_binaries);
}

/// Runs `work`, and returns each kernel that it launched on this thread, once, in order.
template <std::invocable Work>
std::vector<built_kernel> kernels_of(Work&& work) {
    return detail::watch_launches([&] { work(); }, true);
}

/// Runs `work`, and returns the OpenCL C of every kernel that it launched on this thread.
template <std::invocable Work>
std::string source_of(Work&& work) {
    std::string source;
    for (const built_kernel& k : detail::watch_launches([&] { work(); }, false))
        source += (source.empty() ? "" : "\n") + k.source;
    return source;
}

} // namespace metakern
