#pragma once

// METAKERN_TRACE: builds, launches and copies in Chrome's trace format.

#include "runtime/opencl.hpp"

#include <chrono>

namespace metakern::detail {

struct queue_state;

namespace timeline {

using clock = std::chrono::steady_clock;

bool is_on();
/// Notes host work that began at `start` and ends now.
void host_span(std::string_view category, std::string_view name, clock::time_point start);
/// Notes a command that has just been enqueued. Its time on the device is read once it has run.
void command(std::string_view category, std::string_view name, const queue_state& on, const cl::Event& event);
/// Waits for the noted commands and writes them.
void flush();

} // namespace timeline
} // namespace metakern::detail
