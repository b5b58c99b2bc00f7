#pragma once

// The launches that calls may repeat without tracing. See <metakern/detail/repeat.hpp>.

#include "launch/geometry.hpp"

#include <metakern/detail/repeat.hpp>

namespace metakern::detail {

/// A launch, with the operand that each of its buffers stands for.
struct kept_launch {
    struct argument {
        std::size_t bytes;   ///< 0 for a buffer
        std::uint64_t value; ///< its bits, or the buffer's place in the signature
    };

    std::vector<std::uint64_t> key;
    std::shared_ptr<launchable> kernel;
    std::vector<argument> arguments;
    geometry cut;
};

/// Keeps the launch that was just made, if it is that of a repeatable call. The caller holds the context's
/// lock.
void keep_launch(context_state& context, const std::shared_ptr<launchable>& kernel, const geometry& cut);

} // namespace metakern::detail
