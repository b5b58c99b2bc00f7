#pragma once

#include "cache/bounded_table.hpp"
#include "launch/repeat.hpp"

namespace metakern::detail {

/// The ways in which a context finds its kernels, quickest first.
struct kernel_tables : context_attachment {
    std::array<kept_launch, 128> repeatable;
    bounded_table<std::shared_ptr<launchable>> by_tape{max_programs_in_memory};
    program_table programs;
};

/// The caller holds the context's lock.
inline kernel_tables& tables_of(context_state& context) {
    if (!context.kernels)
        context.kernels = std::make_unique<kernel_tables>();
    return static_cast<kernel_tables&>(*context.kernels);
}

} // namespace metakern::detail
