// skeleton::call: how a skeleton marks the accesses of its fragments as aligned, streaming or prefetched.

#include "launch/call_state.hpp"
#include "runtime/settings.hpp"

#include <algorithm>

namespace metakern::skeleton {
namespace {

using namespace detail;

/// A warp's loads touch the fewest lines of the cache if they start at one.
constexpr unsigned packets_in_line = 8;

phase phase_of(const call_state& call, const access& a, unsigned lanes) {
    const binding& slot = call.trace.bound.slots[a.slot];
    const std::size_t first = (slot.buffer ? slot.buffer->address_phase / slot.element.size() : 0) +
                              slot.offset + std::size_t(a.index.base);
    const std::size_t per_row = call.traits.extent.rows == 1 ? 0 : std::size_t(a.index.per_row);
    // A packet that runs backwards is aligned where it ends.
    return a.index.per_col == 1 ? phase{first % lanes, per_row % lanes}
                                : phase{~first % lanes, (0 - per_row) % lanes};
}

/// A struct in the host's own memory may lie where no number of them fills whole packets.
bool may_stream(const call_state& call, const access& a) {
    const binding& slot = call.trace.bound.slots[a.slot];
    return a.writes && a.is_consecutive() && slot.buffer->address_phase % slot.element.size() == 0;
}

/// Marks every access that `counts` as aligned, if all have this phase.
bool align_all(
    call_state& call, phase wanted, unsigned lanes,
    bool (*counts)(const access&) = [](const access& a) { return a.is_consecutive(); }) {
    for (const access& a : call.found.accesses) {
        if (counts(a) && phase_of(call, a, lanes) != wanted)
            return false;
    }
    for (const access& a : call.found.accesses) {
        if (counts(a))
            call.trace.code.nodes[a.load].flags |= flag::aligned;
    }
    return true;
}

/// The consecutive access that gives the index of `a`, through conversions and the first arm of any select,
/// such as a check of bounds. A wrong guess only costs a prefetch.
const access* indices_of(const call_state& call, const access& a) {
    const tape& code = call.trace.code;
    if (code[a.load].op != opcode::load)
        return nullptr;
    node_id index = code.operand(a.load, 1);
    while (code[index].op == opcode::cast || code[index].op == opcode::select)
        index = code.operand(index, code[index].op == opcode::select ? 1 : 0);
    const auto found = std::ranges::find(call.found.accesses, index, &access::load);
    return found != call.found.accesses.end() && found->is_affine && found->index.per_col == 1 &&
                   code[index].type.is_integer() && (code[index].flags & flag::in_range) != 0
               ? &*found
               : nullptr;
}

} // namespace

phase call::align_to_store(unsigned lanes, bool streaming) {
    const std::vector<access>& all = state_->found.accesses;
    const auto anchor =
        std::find_if(all.begin(), all.end(), [](const access& a) { return a.writes && a.is_consecutive(); });
    if (anchor == all.end())
        return align_to_rows(lanes), phase{};
    const phase shift = phase_of(*state_, *anchor, lanes);
    if (state_->plan.gpu)
        align_all(*state_, shift, lanes);
    // What is updated in place is read as it is written.
    const std::vector<binding>& slots = state_->trace.bound.slots;
    const auto place_of = [&](const access& a) {
        return std::tie(slots[a.slot].buffer, slots[a.slot].offset, slots[a.slot].element, a.index);
    };
    for (const access& a : all) {
        std::uint8_t& flags = state_->trace.code.nodes[a.load].flags;
        if (streaming && may_stream(*state_, a) && phase_of(*state_, a, lanes) == shift)
            flags |= flag::aligned | flag::streaming;
        else if (a.is_affine && place_of(a) == place_of(*anchor))
            flags |= flag::aligned;
    }
    return shift;
}

bool call::align_to_rows(unsigned lanes) {
    return align_all(*state_, {}, lanes);
}

std::optional<std::size_t> call::align_loads(unsigned lanes) {
    const auto reads = [](const access& a) { return !a.writes && a.is_consecutive(); };
    const auto anchor = std::ranges::find_if(state_->found.accesses, reads);
    if (anchor == state_->found.accesses.end())
        return 0;
    const unsigned line = packets_in_line * lanes;
    if (!align_all(*state_, phase_of(*state_, *anchor, lanes), lanes, reads))
        return std::nullopt;
    return (0 - phase_of(*state_, *anchor, line).first) % line;
}

void call::stream_aligned_stores(unsigned lanes) {
    for (const access& a : state_->found.accesses) {
        if (may_stream(*state_, a) && phase_of(*state_, a, lanes).first == 0)
            state_->trace.code.nodes[a.load].flags |= flag::aligned | flag::streaming;
    }
}

void call::coalesce_struct_stores() {
    if (!state_->plan.warps || !state_->traits.plain_stores || settings::get().check_bounds)
        return;
    for (const access& a : state_->found.accesses) {
        node& target = state_->trace.code.nodes[a.load];
        if (a.writes && a.is_consecutive() && target.type.is_struct())
            target.flags |= a.index.per_col < 0 ? flag::by_warp | flag::backwards : flag::by_warp;
    }
}

void call::prefetch_inputs() {
    for (const access& a : state_->found.accesses) {
        if (!a.writes && a.is_consecutive())
            state_->trace.code.nodes[a.load].flags |= flag::streaming;
    }
}

std::vector<indirection> call::mark_far_indirections() {
    constexpr std::size_t far_bytes = std::size_t{8} << 20U;
    recorder& r = state_->trace;
    const auto array_of = [&](const access& a) { return span<dynamic>(r.wrap(r.bound.slots[a.slot].node)); };
    std::vector<indirection> all;
    if (state_->plan.stream_bytes == 0 || state_->traits.extent.rows != 1)
        return all;
    for (const access& a : state_->found.accesses) {
        const binding& slot = r.bound.slots[a.slot];
        const access* indices =
            slot.count * slot.element.size() < far_bytes ? nullptr : indices_of(*state_, a);
        if (indices == nullptr)
            continue;
        r.code.nodes[a.load].flags |= flag::streaming; // the key must tell which they are
        all.push_back({array_of(a), array_of(*indices),
                       metakern::argument(std::size_t(indices->index.base), "first_index")});
    }
    return all;
}

void call::keep_inputs_in_cache() {
    const std::size_t bytes = state_->traits.extent.size() * state_->traits.bytes;
    const std::size_t kept = state_->plan.kept_bytes;
    if (kept == 0 || 2 * bytes <= 3 * kept)
        return;
    state_->kept_share = metakern::argument(float(kept) / float(bytes), "kept_share").metakern_node.id;
    prefetch_inputs();
}

} // namespace metakern::skeleton
