#pragma once

// From a call's tape to an enqueued kernel.

#include "cache/programs.hpp"
#include "ir/printer.hpp"
#include "launch/call_state.hpp"

namespace metakern::detail {

/// How a grid becomes groups.
enum class grouping : std::uint8_t {
    exact,  ///< groups must divide the grid
    padded, ///< the kernel guards itself, so the grid may be rounded up
};

struct geometry;

/// A kernel that is ready but for its arguments. Its functions need the context's lock.
struct launchable {
    /// Does nothing if `identity` is that of the argument's last value.
    void set_argument(cl_uint index, std::optional<std::uint64_t> identity, std::size_t bytes,
                      const void* value);
    void set_buffer(cl_uint index, storage* memory, submission& command);
    void enqueue(queue_state& on, submission& command, const geometry& cut, cl::Event* done);

    std::shared_ptr<built_program> program;
    printed_kernel printed;
    cl::Kernel handle;
    std::size_t max_group = 0;
    bool uses_groups = true; ///< whether its text can tell how the grid was cut
    bool can_fault = false;
    /// What each parameter was last set to. Guarded by the context's lock.
    std::vector<std::optional<std::uint64_t>> last_arguments;
};

struct launch_request {
    std::string_view name;
    std::span<const std::uint64_t> variant; ///< what the kernel depends on besides the tape
    grid over;
    grouping policy;
    /// Makes the kernel on a miss.
    function_ref<std::shared_ptr<launchable>()> make;
};

/// Finds the kernel for the call's tape, or has it made, and enqueues it with the call's arguments.
void launch(call_state& call, const launch_request& request);

/// The target features and dimensions that a launch over `over` gives the printer.
print_options options_for(const call_state& call, std::string_view name, const grid& over);

/// Prints the call's tape, as `generate` extends it, and builds it.
std::shared_ptr<launchable> generate_kernel(call_state& call, const print_options& options,
                                            function_ref<void()> generate);

std::shared_ptr<built_program> get_program(context_state& context, const program_source& source);
std::shared_ptr<launchable> make_launchable(const context_state& context,
                                            std::shared_ptr<built_program> program, printed_kernel printed);

/// Tells an enclosing source_of() or kernels_of() of a launch.
void report_launch(const std::shared_ptr<launchable>& kernel);
bool launches_are_watched();

} // namespace metakern::detail
