#pragma once

// Runs an elementwise kernel through the map skeleton, which widens it and suits it to the device.

#include "launch/call_state.hpp"

namespace metakern::detail {

struct kernel_forms {
    std::string_view name;
    const tape& body; ///< as it was written
    /// Records the body, with no guard for the grid, on the call's tape. False if it has no typed form.
    function_ref<bool()> record;
    /// Launches the kernel as it was written, over a part of the grid.
    function_ref<void(const grid&)> launch;
};

/// Runs the grid's interior as a map, if the kernel has one and that pays, and the rest as written. The call
/// must have its queue, and its operands on the device.
void launch_in_best_form(call_state& call, const grid& over, const kernel_forms& kernel);

} // namespace metakern::detail
