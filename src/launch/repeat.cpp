#include "launch/repeat.hpp"

#include "cache/hash.hpp"
#include "launch/kernel_tables.hpp"
#include "runtime/timeline.hpp"

#include <algorithm>

namespace metakern::detail {
namespace {

/// The call whose launch is to be kept.
thread_local const call_signature* running = nullptr;

class running_call {
public:
    explicit running_call(const call_signature& signature) : outer_(std::exchange(running, &signature)) {}
    running_call(const running_call&) = delete;
    running_call& operator=(const running_call&) = delete;
    ~running_call() { running = outer_; }

private:
    const call_signature* outer_;
};

/// A call displaces any other that has the same slot.
kept_launch& slot_for(context_state& context, const call_signature& signature) {
    auto& slots = tables_of(context).repeatable;
    const std::span key = signature.key();
    return slots[quick_hash({reinterpret_cast<const char*>(key.data()), key.size_bytes()}) % slots.size()];
}

bool repeat(const call_signature& signature) {
    const std::span buffers = signature.buffers();
    if (buffers[0] == nullptr || !buffers[0]->home || launches_are_watched() || timeline::is_on())
        return false;
    const queue* chosen = queue_choice::current();
    queue_state& q = (chosen != nullptr ? *chosen : *buffers[0]->home).state();
    if (!std::ranges::all_of(
            buffers, [&](const storage* b) { return b != nullptr && &b->context == q.context.get(); }))
        return false;

    submission command(q);
    const kept_launch& kept = slot_for(*q.context, signature);
    if (!std::ranges::equal(kept.key, signature.key()))
        return false;
    for (cl_uint index = 0; const auto& [bytes, value] : kept.arguments) {
        if (bytes == 0)
            kept.kernel->set_buffer(index++, buffers[value], command);
        else
            kept.kernel->set_argument(index++, value, bytes, &value);
    }
    kept.kernel->enqueue(q, command, kept.cut, nullptr);
    return true;
}

} // namespace

void call_signature::add(const region& array) {
    storage* const buffer = buffers_[buffer_count_++] = array.buffer.get();
    const auto first_use = std::size_t(std::ranges::find(buffers(), buffer) - buffers().begin());
    add(array.offset);
    add(array.count);
    add(first_use << 32U | (buffer != nullptr ? buffer->address_phase : 0));
}

std::uint64_t new_call_code() {
    static std::atomic<std::uint64_t> next = 0;
    return next++;
}

void repeat_or_run(const call_signature& signature, function_ref<void()> work) {
    if (repeat(signature))
        return;
    const running_call scope(signature);
    work();
}

void keep_launch(context_state& context, const std::shared_ptr<launchable>& kernel, const geometry& cut) {
    if (running == nullptr)
        return;
    const std::span buffers = running->buffers();
    kept_launch& kept = slot_for(context, *running);
    kept.key.clear();
    kept.arguments.clear();
    for (const printed_parameter& p : kernel->printed.parameters) {
        using part = printed_parameter::part;
        const std::optional<std::uint64_t> last = kernel->last_arguments[kept.arguments.size()];
        const auto operand = std::ranges::find_if(
            buffers, [&](const storage* b) { return b != nullptr && b->memory.serial == last; });
        if (p.is == part::pointer && operand != buffers.end())
            kept.arguments.push_back({0, std::uint64_t(operand - buffers.begin())});
        else if (last && (p.is == part::value || p.is == part::offset))
            kept.arguments.push_back({p.bytes, *last});
        else
            return; // it uses memory of its own, such as the copy of an operand that overlaps
    }
    kept.kernel = kernel;
    kept.cut = cut;
    kept.key.assign(running->key().begin(), running->key().end());
}

} // namespace metakern::detail
