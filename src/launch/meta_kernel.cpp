#include "ir/lift.hpp"
#include "ir/spelling.hpp"
#include "launch/elementwise.hpp"
#include "launch/geometry.hpp"

#include <metakern/meta_kernel.hpp>

#include <algorithm>
#include <cstring>

namespace metakern {
namespace {

using namespace detail;

/// The argument that already has this name, if any.
binding* find_argument(recorder& r, std::string_view name, binding::form is, type t) {
    check_identifier(name, "an argument");
    for (binding& slot : r.bound.slots) {
        if ((r.code[slot.node].flags & flag::exact_name) == 0 || r.code.text(slot.node) != name)
            continue;
        if (slot.is != is || slot.element != t)
            raise("the argument {} of {} was declared with another type ({}): give this one another name",
                  name, r.stream->kernel_name, slot.element.name());
        return &slot;
    }
    return nullptr;
}

printed_kernel print_stream(const recorder& r) {
    recorder whole(trace_kind::call);
    whole.copy_from(r);
    return print_kernel(whole.code, {r.stream->kernel_name, 0, false, 1, 0, {}});
}

} // namespace

meta_kernel::meta_kernel(std::string_view name, place where) : source_stream(nullptr) {
    check_identifier(name, "a kernel");
    auto made = std::make_unique<recorder>(trace_kind::stream);
    made->stream = std::make_unique<stream_state>();
    made->stream->kernel_name = name;
    made->at(where);
    register_stream(*made);
    target_ = made.release();
    focus();
}

meta_kernel::~meta_kernel() {
    if (target_ != nullptr)
        unregister_stream(*target_);
    delete target_;
}

handle meta_kernel::symbol(type t, std::string_view name) {
    check_identifier(name, "a variable");
    focus();
    return target_->wrap(target_->add({opcode::read, t}, {target_->add({opcode::symbol, t, 0, 0, name})}));
}

handle meta_kernel::value_argument(std::string_view name, type t, const void* bytes) {
    focus();
    const binding* known = find_argument(*target_, name, binding::form::value, t);
    if (known == nullptr)
        return target_->wrap(target_->bind_value(t, bytes, name, flag::exact_name));
    std::memcpy(&target_->bound.bytes[known->offset], bytes, t.size());
    return target_->wrap(known->node);
}

handle meta_kernel::array_argument(std::string_view name, type t, const region& memory, bool read_only) {
    focus();
    binding array{binding::form::memory, 0, t, memory.buffer, nullptr, memory.offset, memory.count};
    binding* known = find_argument(*target_, name, binding::form::memory, t);
    const auto flags = std::uint8_t(flag::exact_name | (read_only ? flag::read_only : 0));
    if (known == nullptr)
        return target_->wrap(target_->bind_array(array, flags, name));
    array.node = known->node;
    *known = array;
    target_->code.nodes[array.node].flags = flags;
    return target_->wrap(array.node);
}

void meta_kernel::run(const grid& given) const {
    focus();
    const scoped_call call(begin_call());
    call->trace.copy_from(*target_);
    call->choose_queue();
    if (given.empty())
        return;
    const std::vector<node>& nodes = call->trace.code.nodes;
    const bool has_group_call =
        std::any_of(nodes.begin(), nodes.end(), [](const node& n) { return n.op == opcode::group_scratch; });
    const device_state& on = call->on->state().context->device;
    const grid over =
        has_group_call && !given.has_group() ? with_dividing_group(given, on, on.info.max_group_size) : given;
    const std::string& name = target_->stream->kernel_name;
    const auto as_written = [&](const grid& part) {
        launch(*call, {name, {}, part, grouping::exact, [&] {
                           return generate_kernel(*call, options_for(*call, name, part), [] {});
                       }});
    };
    const tape& text = target_->code;
    launch_in_best_form(*call, over,
                        {name, text,
                         [&] { return on.has_64_bit_sizes && lift_stream(call->trace, text.size()); },
                         as_written});
}

void meta_kernel::run(const queue& on, const grid& over) const {
    const queue_choice choice(&on);
    run(over);
}

std::string meta_kernel::source() const {
    focus();
    return print_stream(*target_).source;
}

std::string meta_kernel::annotated_source() const {
    focus();
    return print_stream(*target_).annotated();
}

} // namespace metakern
