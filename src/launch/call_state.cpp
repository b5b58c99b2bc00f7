#include "launch/call_state.hpp"

#include "runtime/borrowed.hpp"
#include "runtime/transfer.hpp"

#include <algorithm>

namespace metakern::detail {
namespace {

/// A state that has recorded more than this is not kept.
constexpr std::size_t max_kept_nodes = 4096;

thread_local call_state* idle = nullptr;
thread_local bool thread_is_ending = false;

struct idle_owner {
    idle_owner() = default;
    idle_owner(const idle_owner&) = delete;
    idle_owner& operator=(const idle_owner&) = delete;
    ~idle_owner() {
        thread_is_ending = true;
        while (idle != nullptr)
            delete std::exchange(idle, idle->next_idle);
    }
};

std::byte* host_begin(const binding& slot) {
    return static_cast<std::byte*>(const_cast<void*>(slot.host));
}

std::byte* host_end(const binding& slot) {
    return host_begin(slot) + slot.count * slot.element.size();
}

const binding* stranger_among(const std::vector<binding>& slots, const context_state& context) {
    const auto found = std::find_if(slots.begin(), slots.end(), [&](const binding& b) {
        return b.buffer && &b.buffer->context != &context;
    });
    return found == slots.end() ? nullptr : &*found;
}

const queue& preferred_queue(const recorder& trace) {
    if (const queue* chosen = queue_choice::current())
        return *chosen;
    // An output decides before an input, and that before what a lambda has captured.
    for (const std::uint8_t role : {flag::is_output, flag::is_input, std::uint8_t{0}}) {
        for (const binding& slot : trace.bound.slots) {
            if (slot.buffer && slot.buffer->home && (trace.code[slot.node].flags & role) == role)
                return *slot.buffer->home;
        }
    }
    return default_queue();
}

scoped_call record_touch(function_ref<void(const handle&)> touch) {
    scoped_call call(begin_call());
    touch(call->trace.wrap(call->trace.add({opcode::input, kind::uint64})));
    return call;
}

} // namespace

call_state* begin_call() {
    call_state* state = idle;
    if (state != nullptr) {
        idle = state->next_idle;
    } else {
        if (!thread_is_ending) {
            thread_local const idle_owner owner;
        }
        state = new call_state;
    }
    state->scope.emplace(state->trace);
    return state;
}

void end_call(call_state* state) noexcept {
    // After an error, the device may still be reading the caller's memory.
    if (!state->staged.empty())
        state->on->state().handle.finish();
    state->staged.clear();
    state->scope.reset();
    state->lease.reset();
    state->scratch_used = 0;
    state->deferred_stores = nullptr;
    state->past_first = false;
    state->kept_share = 0;
    state->on = nullptr;
    state->trace.restart(trace_kind::call);
    if (thread_is_ending || state->trace.code.nodes.capacity() > max_kept_nodes) {
        delete state;
        return;
    }
    state->next_idle = std::exchange(idle, state);
}

void call_state::choose_queue() {
    trace.finish();
    on = &preferred_queue(trace);
    const context_state& context = *on->state().context;
    if (const binding* stranger = stranger_among(trace.bound.slots, context))
        raise("the call runs on {}, but an operand is on {}{}: move it over with mk::copy",
              context.device.info.name, stranger->buffer->context.device.info.name,
              &stranger->buffer->context.device == &context.device ? ", in another context" : "");
}

void call_state::stage_host_operands(const shape* surveyed) {
    std::vector<binding*> hosted;
    for (binding& slot : trace.bound.slots) {
        if (slot.is == binding::form::host && slot.count != 0)
            hosted.push_back(&slot);
    }
    std::sort(hosted.begin(), hosted.end(),
              [](const binding* a, const binding* b) { return host_begin(*a) < host_begin(*b); });
    const auto is_written = [&](const binding* slot) {
        return (trace.code[slot->node].flags & flag::read_only) == 0;
    };
    const auto is_overwritten = [&](const binding* slot) {
        return surveyed != nullptr && found.plain_stores && surveyed->size() == slot->count &&
               std::any_of(found.accesses.begin(), found.accesses.end(), [&](const access& a) {
                   return a.writes && a.is_affine && &trace.bound.slots[a.slot] == slot;
               });
    };
    // Operands that overlap on the host share one buffer, and so overlap in the same way on the device.
    for (auto first = hosted.begin(), last = first; first != hosted.end(); first = last) {
        std::byte* const begin = host_begin(**first);
        std::byte* end = host_end(**first);
        for (; last != hosted.end() && host_begin(**last) < end; ++last)
            end = std::max(end, host_end(**last));
        const auto bytes = std::size_t(end - begin);
        const bool in_place = on->device().info().shares_host_memory;
        const shared<storage> memory =
            in_place ? wrap_host(*on, begin, bytes, std::any_of(first, last, is_written))
                     : allocate(*on, bytes, 1).buffer;
        if (!in_place && !std::all_of(first, last, is_overwritten))
            write_bytes(on->state(), *memory, 0, {1, bytes, bytes}, begin);
        for (binding* slot : std::span(first, last)) {
            const auto offset = std::size_t(host_begin(*slot) - begin);
            if (offset % slot->element.size() != 0)
                raise("two host operands overlap by a part of an element: copy one of them");
            slot->buffer = memory;
            slot->offset = offset / slot->element.size();
            staged.push_back(
                {memory, host_begin(*slot), offset, slot->count * slot->element.size(), is_written(slot)});
        }
    }
}

void call_state::return_host_operands() {
    for (const staged_operand& operand : staged) {
        if (on->device().info().shares_host_memory)
            reclaim_host(*on, *operand.memory, operand.written);
        else if (operand.written)
            read_bytes(on->state(), *operand.memory, operand.offset, {1, operand.bytes, operand.bytes},
                       operand.host);
    }
    staged.clear();
}

workspace_lease& call_state::workspace() {
    if (!lease)
        lease.emplace(on->state());
    return *lease;
}

queue queue_for(function_ref<void(const handle&)> touch) {
    return preferred_queue(record_touch(touch)->trace);
}

bool reads_alike(function_ref<void(const handle&)> a, function_ref<void(const handle&)> b) {
    const scoped_call first = record_touch(a);
    const scoped_call second = record_touch(b);
    const recorder& x = first->trace;
    const recorder& y = second->trace;
    const auto same_node = [](const node& m, const node& n) {
        return m.op == n.op && m.type == n.type && m.data == n.data;
    };
    const auto same_binding = [&](const binding& m, const binding& n) {
        const bool is_number = m.is == binding::form::value && !m.element.is_struct() &&
                               !m.element.is_vector(); // others have padding
        return m.buffer == n.buffer && m.host == n.host && m.offset == n.offset &&
               (!is_number ||
                std::equal(&x.bound.bytes[m.offset], &x.bound.bytes[m.offset] + m.element.size(),
                           &y.bound.bytes[n.offset]));
    };
    return std::ranges::equal(x.code.nodes, y.code.nodes, same_node) &&
           std::ranges::equal(x.bound.slots, y.bound.slots, same_binding);
}

bool spans_contexts(function_ref<void(const handle&)> touch) {
    if (!may_have_several_contexts())
        return false; // which spares a long expression half of its tracing
    const scoped_call call = record_touch(touch);
    const std::vector<binding>& slots = call->trace.bound.slots;
    const auto first =
        std::find_if(slots.begin(), slots.end(), [](const binding& b) { return bool(b.buffer); });
    return first != slots.end() && stranger_among(slots, first->buffer->context) != nullptr;
}

} // namespace metakern::detail
