// skeleton::call: what a skeleton learns of its fragments, and how it replays them.

#include "builder/interleave.hpp"
#include "builder/packets.hpp"
#include "builder/records.hpp"
#include "ir/replay.hpp"
#include "ir/symmetry.hpp"
#include "launch/launcher.hpp"
#include "launch/schedule.hpp"
#include "runtime/settings.hpp"

#include <algorithm>

namespace metakern::skeleton {
namespace {

using namespace detail;

/// Whether the rows of every operand follow one another without a gap.
bool is_dense(const survey& found, shape extent) {
    return !found.uses_position &&
           std::all_of(found.accesses.begin(), found.accesses.end(), [&](const access& a) {
               return !a.is_affine || a.index.per_row == a.index.per_col * std::int64_t(extent.cols);
           });
}

bool prefers_transposed(const survey& found, shape extent) {
    int votes = 0;
    for (const access& a : found.accesses) {
        const int weight = a.writes ? 3 : 2;
        if (a.is_affine && a.index.per_row != 0 && a.index.per_col != 0)
            votes +=
                (std::abs(a.index.per_row) == 1 ? weight : 0) - (std::abs(a.index.per_col) == 1 ? weight : 0);
    }
    return extent.rows > 1 && (votes > 0 || extent.cols == 1);
}

void transpose(call_state& call) {
    for (node& n : call.trace.code.nodes) {
        if (n.op == opcode::input && n.flags != 0)
            n.flags ^= flag::is_row | flag::is_col;
    }
    for (access& a : call.found.accesses)
        std::swap(a.index.per_row, a.index.per_col);
    std::swap(call.traits.extent.rows, call.traits.extent.cols);
    call.traits.transposed = true;
}

void measure_accesses(call_state& call) {
    traits& t = call.traits;
    const std::vector<binding>& slots = call.trace.bound.slots;
    t.narrowest = SIZE_MAX;
    for (const access& a : call.found.accesses) {
        for (const access& other : call.found.accesses)
            t.updates_in_place = t.updates_in_place || (a.writes && !other.writes &&
                                                        slots[a.slot].buffer == slots[other.slot].buffer);
        if (!a.varies || (a.is_affine && a.index.per_col == 0))
            continue;
        const std::size_t size = slots[a.slot].element.size();
        t.has_gathers = t.has_gathers || !(a.is_consecutive() ||
                                           (a.is_clamped && !a.writes && std::abs(a.index.per_col) == 1));
        const std::size_t lane = t.widenable ? slots[a.slot].element.alignment() : size;
        t.widest = std::max(t.widest, lane);
        t.narrowest = std::min(t.narrowest, lane);
        t.bytes += size;
    }
    t.widest = std::max<std::size_t>(t.widest, 1);
    t.narrowest = std::min(t.narrowest, t.widest);
}

/// Replays the fragment with `inputs`, and then with `more`.
leaves replay(call_state& call, const fragment& f, std::vector<wide> inputs,
              std::initializer_list<std::span<const any>> more, unsigned lanes) {
    recorder& r = call.trace;
    for (const std::span<const any> input : more) {
        std::vector<node_id> ids;
        for (const any& leaf : input)
            ids.push_back(r.take(leaf.metakern_node));
        std::span<const node_id> rest(ids);
        inputs.push_back(gather_leaves(r, r.type_of(f.node + 1 + node_id(inputs.size())), lanes, rest));
    }
    const device_state& on = call.on->state().context->device;
    const vendor target{on.is_nvidia, on.is_pocl_cpu, call.kept_share};
    replay_options options;
    options.lanes = lanes;
    options.deferred = call.deferred_stores;
    options.load_packet = [&r, target](node_id array, node_id i, type t, std::uint8_t flags) {
        return load_packet(r, target, array, i, t, flags);
    };
    options.store_packet = [&r, target](node_id array, node_id i, node_id x, std::uint8_t flags) {
        store_packet(r, target, array, i, x, flags);
    };
    options.load_fields = [&r](node_id array, node_id i, unsigned count) {
        return load_fields(r, array, i, count);
    };
    options.store_fields = [&r](node_id array, node_id i, std::span<const node_id> x, std::uint8_t flags) {
        store_fields(r, array, i, x, (flags & flag::streaming) != 0);
    };
    options.store_record = [&r](node_id array, node_id i, node_id x, bool backwards) {
        store_record(r, array, i, x, backwards);
    };
    options.past_first = call.past_first && call.traits.first_differs;
    const place outer = r.current_place();
    const wide result = replay_section(r, f.node, inputs, options);
    r.at(outer);
    std::vector<node_id> ids;
    if (!f.result.is_none())
        flatten(r, result, lanes, ids);
    leaves values;
    for (const node_id id : ids)
        values.emplace_back(r.wrap(id));
    return values;
}

fragment record_fragment(recorder& r, std::array<recorder::spec, 4> specs, std::size_t count,
                         std::initializer_list<type> inputs, traced_body body) {
    for (const type t : inputs)
        specs.at(count++) = {opcode::input, t};
    const node_id section = record_section(r, std::span(specs).first(count), body);
    if (!r.type_of(section).is_none() && !r.code.written_arrays(section).empty())
        raise("a lambda writes to a vector, near {}, but this algorithm may run it several times for one "
              "element: write in mk::transform or mk::for_each",
              to_string(r.current_place()));
    return {section, r.type_of(section)};
}

span<dynamic> bind_storage(recorder& r, std::string_view name, const shared<storage>& memory, type element,
                           std::size_t offset, std::size_t count) {
    return span<dynamic>(
        r.wrap(r.bind_array({binding::form::memory, 0, element, memory, nullptr, offset, count},
                            offset == 0 ? flag::at_start : 0, name)));
}

} // namespace

call::call() : state_(begin_call()) {}

call::~call() {
    end_call(state_);
}

fragment call::record(function_ref<handle(const position&, const position&)> body) {
    return record_at({}, [&](std::span<const handle> at) { return body(position(at[0]), position(at[1])); });
}

fragment call::record_at(std::initializer_list<type> inputs, traced_body body) {
    return record_fragment(
        state_->trace,
        {{{opcode::input, kind::uint64, 0, flag::is_row}, {opcode::input, kind::uint64, 1, flag::is_col}}}, 2,
        inputs, body);
}

fragment call::record(std::initializer_list<type> inputs, traced_body body) {
    return record_fragment(state_->trace, {}, 0, inputs, body);
}

bool call::commutes(const fragment& op) const {
    return is_symmetric(state_->trace.code, op.node);
}

const traits& call::prepare(shape extent, overlap handling, bool may_transpose) {
    call_state& s = *state_;
    s.choose_queue();
    s.plan = schedule_for(s.on->state().context->device);
    s.traits = {};
    s.traits.extent = extent;
    if (extent.size() == 0)
        return s.traits;
    s.found.run(s.trace.code, s.trace.bound, extent);
    s.stage_host_operands(handling >= overlap::compacts ? nullptr : &extent);
    if (handling != overlap::benign)
        s.resolve_overlap(extent, handling);
    if (may_transpose && !is_dense(s.found, extent) && prefers_transposed(s.found, extent))
        transpose(s);
    s.traits.dense = is_dense(s.found, s.traits.extent);
    s.traits.widenable =
        s.found.widenable && !settings::get().check_bounds &&
        (s.found.struct_units == 0 || (s.on->state().context->device.is_pocl_cpu && !s.plan.gpu));
    s.traits.first_differs = s.found.first_differs && !s.traits.transposed;
    s.traits.has_maths = s.found.has_maths;
    s.traits.has_loops = s.found.has_loops;
    s.traits.has_divergent_loops = s.found.has_divergent_loops;
    s.traits.plain_stores = s.found.plain_stores;
    s.traits.cost = s.found.cost;
    measure_accesses(s);
    return s.traits;
}

void call::join_rows() {
    traits& t = state_->traits;
    if (t.dense)
        t.extent = {1, t.extent.size()};
}

const queue& call::on() const {
    return *state_->on;
}

const schedule& call::plan() const {
    return state_->plan;
}

span<dynamic> call::bind(std::string_view name, const region& memory, type element) {
    return bind_storage(state_->trace, name, memory.buffer, element, memory.offset, memory.count);
}

span<dynamic> call::scratch(std::string_view name, type element, std::size_t count) {
    const std::size_t first = divide_up(divide_up(state_->scratch_used, 128) * 128, element.size());
    if (first + count > workspace::scratch_bytes / element.size())
        return bind(name, allocate(on(), count, element.size()), element);
    state_->scratch_used = (first + count) * element.size();
    return bind_storage(state_->trace, name, state_->workspace()->scratch, element, first, count);
}

span<std::uint32_t> call::counter() {
    return span<std::uint32_t>(
        bind_storage(state_->trace, "counter", state_->workspace()->counters, kind::uint32, 0, 1).node());
}

stamped_words call::stamped(std::size_t count) {
    workspace& kept = *state_->workspace().operator->();
    kept.stamp += 2;
    if (kept.stamped.count < count || kept.stamp == 0) {
        kept.stamped = zeroed_memory(on(), std::max<std::size_t>(count + count / 8, 1024), kind::uint64);
        kept.stamped.buffer->home.reset(); // the queue owns it
        kept.stamp = 2;
    }
    return {span<std::uint64_t>(bind("tile_states", kept.stamped, kind::uint64).node()),
            metakern::argument(kept.stamp, "stamp")};
}

region zeroed_memory(const queue& on, std::size_t count, type element) {
    region memory = allocate(on, count, element.size());
    zero(memory, element.size());
    return memory;
}

schedule schedule_of(const queue& on) {
    return schedule_for(on.state().context->device);
}

span<dynamic> call::mailbox(type element, std::size_t count) {
    if (count * element.size() > workspace::mailbox_bytes)
        raise("a result of {} bytes is over the limit of {} for the host: leave it on the device",
              count * element.size(), workspace::mailbox_bytes);
    state_->workspace().empty_mailbox();
    state_->one_store_of_mail = count == 1 && !element.is_struct() && !element.is_vector();
    return bind_storage(state_->trace, "result", state_->workspace()->mailbox.memory, element, 0, count);
}

void call::read_mailbox(void* host, std::size_t bytes) {
    // Other groups may still be writing when the mail arrives, which a user's own queue could see.
    const bool shares = std::ranges::any_of(
        state_->trace.bound.slots, [](const binding& b) { return b.buffer && b.buffer->known_outside; });
    state_->workspace().read_mailbox(host, bytes, state_->one_store_of_mail && !shares);
}

void call::launch(std::string_view name, std::initializer_list<std::uint64_t> variant, std::size_t groups,
                  std::size_t group_size, function_ref<void()> body) {
    const grid over = grid(groups * group_size).group(group_size);
    state_->variant.assign(variant);
    state_->variant.push_back(group_size);
    detail::launch(*state_, {name, state_->variant, over, grouping::exact, [&] {
                                 print_options options = options_for(*state_, name, over);
                                 // PoCL would confuse the code that it makes for a binary with that of a
                                 // launch in flight.
                                 options.fixed_group =
                                     on().state().context->device.is_pocl_cpu ? 0 : group_size;
                                 return generate_kernel(*state_, options, body);
                             }});
}

void call::finish() {
    state_->return_host_operands();
}

leaves call::evaluate(const fragment& f, const position& row, const position& col, unsigned lanes,
                      std::initializer_list<std::span<const any>> inputs) {
    recorder& r = state_->trace;
    std::vector<wide> at{{{wide::form::uniform, r.take(row.metakern_node)},
                          {lanes == 1 ? wide::form::uniform : wide::form::ramp, r.take(col.metakern_node),
                           lanes == 1 ? 0 : 1}}};
    if (state_->traits.transposed)
        std::swap(at[0], at[1]);
    return replay(*state_, f, at, inputs, lanes);
}

leaves call::apply(const fragment& f, std::initializer_list<std::span<const any>> inputs, unsigned lanes) {
    return replay(*state_, f, {}, inputs, lanes);
}

void call::past_first_column(function_ref<void()> body) {
    state_->past_first = true;
    body();
    state_->past_first = false;
}

void call::with_stores_last(function_ref<void()> body) {
    std::vector<std::function<void()>> stores;
    state_->deferred_stores = state_->traits.plain_stores ? &stores : nullptr;
    body();
    state_->deferred_stores = nullptr;
    for (const std::function<void()>& store : stores)
        store();
}

} // namespace metakern::skeleton
