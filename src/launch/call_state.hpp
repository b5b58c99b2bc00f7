#pragma once

// One call in flight: its tape, its queue, and the memory that it has borrowed.

#include "ir/recorder.hpp"
#include "ir/survey.hpp"
#include "runtime/workspace.hpp"

#include <metakern/skeleton.hpp>

#include <functional>

namespace metakern::detail {

/// Host memory that stands on the device for the length of a call.
struct staged_operand {
    shared<storage> memory;
    std::byte* host;
    std::size_t offset, bytes; ///< of the operand within `memory`
    bool written;
};

struct call_state {
    recorder trace{trace_kind::call};
    survey found;
    const queue* on = nullptr;
    std::vector<staged_operand> staged;
    std::optional<workspace_lease> lease;
    std::size_t scratch_used = 0;
    bool one_store_of_mail = false; ///< the mailbox holds one scalar
    // Kept here so that a warm call allocates nothing.
    std::string key;
    std::vector<handle> declared;
    std::vector<std::uint64_t> variant;

    skeleton::traits traits{};
    skeleton::schedule plan{};
    std::vector<std::function<void()>>* deferred_stores = nullptr;
    bool past_first = false;
    node_id kept_share = 0; ///< the argument of call::keep_inputs_in_cache()

    std::optional<recording> scope;
    call_state* next_idle = nullptr;

    /// Picks the queue: the caller's choice, else the output's, else the first operand's. Throws if devices
    /// are mixed.
    void choose_queue();
    /// Gives each host operand device memory. After a survey, what will be overwritten whole is not uploaded.
    void stage_host_operands(const shape* surveyed);
    void return_host_operands();
    /// Redirects each input that an output overlaps to a copy.
    void resolve_overlap(shape extent, overlap handling);
    workspace_lease& workspace();
};

/// A call_state from this thread's spares, made the running trace.
call_state* begin_call();
void end_call(call_state* state) noexcept;

struct call_ender {
    void operator()(call_state* state) const noexcept { end_call(state); }
};
using scoped_call = std::unique_ptr<call_state, call_ender>;

} // namespace metakern::detail
