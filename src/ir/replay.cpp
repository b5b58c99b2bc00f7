#include "ir/replay.hpp"

#include "ir/arithmetic.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

namespace metakern::detail {
namespace {

using form = wide::form;

/// The value as a vector, whatever its form.
node_id spread(recorder& r, const wide& x, unsigned lanes) {
    if (x.is == form::vector)
        return x.node;
    const type t = r.type_of(x.node);
    if (x.is == form::clamped) {
        std::vector<node_id> each(lanes);
        std::ranges::transform(x.fields, each.begin(), &wide::node);
        return r.add({opcode::compose, t.with_lanes(lanes)}, each);
    }
    const node_id first = convert(r, t.with_lanes(lanes), x.node);
    if (x.is == form::uniform)
        return first;
    std::vector<node_id> offsets(lanes);
    for (unsigned k = 0; k < lanes; ++k)
        offsets[k] = r.literal_bits(t, k);
    return binary(r, x.step > 0 ? operation::add : operation::subtract, first,
                  r.add({opcode::compose, t.with_lanes(lanes)}, offsets));
}

wide field_of(recorder& r, const wide& x, unsigned index) {
    return x.is == form::fields ? x.fields[index] : wide{form::uniform, member(r, x.node, index)};
}

std::uint8_t with_direction(std::uint8_t flags, const wide& index) {
    return index.step > 0 ? flags : flags | flag::backwards;
}

class replayer {
public:
    replayer(recorder& r, const tape& source, std::span<const wide> inputs, const replay_options& options)
        : r_(r), source_(source), inputs_(inputs), options_(options), lanes_(options.lanes) {}

    /// Replays from `first` to the end of its block, or of the tape.
    wide run(node_id first) {
        first_ = first;
        last_ = source_.size();
        block(first);
        return result_;
    }

private:
    /// Returns the node after the block's end.
    node_id block(node_id id) {
        while (id < last_ && source_[id].op != opcode::end) {
            r_.at(source_.places[id]);
            if (opens_block(source_[id].op)) {
                id = nested(id);
            } else {
                if (!is_leaf(source_[id].op) || source_[id].op == opcode::local_array)
                    set(id, step(id));
                ++id;
            }
        }
        return id + 1;
    }

    void set(node_id id, wide value) { known_.insert_or_assign(id, std::move(value)); }

    wide get(node_id id) {
        if (const auto found = known_.find(id); found != known_.end())
            return found->second;
        const node n = source_[id];
        if ((n.op == opcode::input || n.op == opcode::array_input) && id >= first_)
            return inputs_[n.data];
        if (&source_ == &r_.code)
            return {form::uniform, id};
        const bool is_bound = n.op == opcode::argument || n.op == opcode::buffer;
        set(id, {form::uniform, is_bound ? options_.captured[n.data] : copy(id, n.type, {})});
        return get(id);
    }

    std::vector<wide> operands_of(node_id id) {
        const std::span<const node_id> span = source_.operands(id);
        const std::vector<node_id> ids(span.begin(), span.end()); // recording may move the tape
        std::vector<wide> values;
        values.reserve(ids.size());
        for (const node_id x : ids)
            values.push_back(get(x));
        return values;
    }

    /// Records the node again with another type and operands.
    node_id copy(node_id id, type t, std::span<const node_id> inputs) {
        const node n = source_[id];
        if (n.op == opcode::binary && !t.is_vector() && (t.is_integer() || is_logical(operation(n.data))))
            return binary(r_, operation(n.data), inputs[0], inputs[1]); // folds constants
        if (n.op == opcode::member)
            return member(r_, inputs[0], unsigned(n.data));
        std::uint64_t data = n.data;
        if (source_.has_callee(id))
            data = r_.add_function(shared(source_.functions[n.data]));
        if (n.op == opcode::raw_hole)
            data = first_copies_.lower_bound(node_id(n.data))->second;
        // Alignment is a fact about packets, and the scalar code at a range's edges has none.
        const std::uint8_t flags = n.op == opcode::load ? n.flags & flag::in_range : n.flags;
        return r_.add({n.op, t, data, flags, std::string(source_.text(id))}, inputs);
    }

    wide step(node_id id) {
        const node n = source_[id];
        first_copies_.emplace(id, r_.code.size());
        const std::vector<wide> x = operands_of(id);
        if (n.op == opcode::result)
            return result_ = x[0];
        if (options_.past_first && n.op == opcode::builtin && n.flags == flag::settled)
            return x[0];
        if (options_.past_first && n.op == opcode::binary && n.flags == flag::settled)
            return {form::uniform,
                    r_.literal_bits(kind::boolean, operation(n.data) == operation::equal ? 0 : 1)};
        if (n.op == opcode::work_item && !options_.work_items.empty() && options_.work_items[n.data] != 0)
            return {form::uniform, options_.work_items[n.data]};
        if (n.op == opcode::store)
            return store(id, x[0], x[1]), wide{};
        if (n.op == opcode::atomic && !r_.code.is_target(x[0].node))
            raise("an atomic needs an element in memory, near {}, but the kernel was passed a view that "
                  "computes its elements",
                  to_string(source_.places[id]));
        if (std::any_of(x.begin(), x.end(), [&](const wide& v) { return is_view(v); }))
            return through_view(id, x);
        if (lanes_ > 1 && n.op == opcode::variable)
            return by_field(n.type, x,
                            [&](type t, std::span<const wide> v) { return copy(id, t, spread_all(v)); });
        if (lanes_ > 1 && (n.op == opcode::jump || n.op == opcode::loop_test))
            return leave_loop(x), wide{};
        if (std::any_of(x.begin(), x.end(), [](const wide& v) { return v.is != form::uniform; }))
            return widened(id, x);
        std::vector<node_id> ids(x.size());
        std::transform(x.begin(), x.end(), ids.begin(), [](const wide& v) { return v.node; });
        return {form::uniform, copy(id, n.type, ids)};
    }

    // A view that stands for a typed kernel's span.

    [[nodiscard]] bool is_view(const wide& x) const {
        return x.is == form::uniform && r_.code[x.node].op == opcode::view;
    }

    wide through_view(node_id id, const std::vector<wide>& x) {
        const node n = source_[id];
        if (n.op == opcode::size_of)
            return {form::uniform, r_.code.operand(x[0].node, 0)};
        if (n.op == opcode::load)
            return replay_section(r_, r_.code.operand(x[0].node, 1), std::array{as_position(x[1])}, {});
        if (n.op == opcode::raw_hole || !source_.callee(id).source.empty())
            raise("OpenCL C text needs a pointer, near {}, but the kernel was passed a view that is not "
                  "contiguous: copy it into a vector",
                  to_string(source_.places[id]));
        return inline_call(id, x);
    }

    wide as_position(const wide& index) { return {form::uniform, convert(r_, kind::uint64, index.node)}; }

    wide inline_call(node_id id, const std::vector<wide>& x) {
        const function_definition& callee = source_.callee(id);
        std::vector<node_id> captured;
        for (std::size_t k = callee.parameters.size(); k < x.size(); ++k)
            captured.push_back(x[k].node);
        replay_options options = options_;
        options.captured = captured;
        return replay_tape(r_, callee.body, x, options);
    }

    // Stores.

    void store(node_id id, const wide& target, wide value) {
        const node_id original = source_.operand(id, 0);
        const auto op = operation(source_[id].data);
        const bool to_element = source_[original].op == opcode::load;
        const std::vector<wide> location = to_element ? operands_of(original) : std::vector<wide>();
        if (to_element && is_view(location[0])) {
            if (op != operation::none)
                value.node = binary(r_, op, target.node, value.node);
            replay_section(r_, r_.code.operand(location[0].node, 2),
                           std::array{as_position(location[1]), value}, {});
        } else if (lanes_ > 1 && !to_element) {
            assign_variable(source_[original].type, target, op, value);
        } else if (!r_.code.is_target(target.node) && lanes_ == 1) {
            raise("a part of an element of this view cannot be assigned, near {}: assign the whole element",
                  to_string(source_.places[id]));
        } else {
            const bool defers =
                options_.deferred != nullptr && to_element && r_.code[location[0].node].op == opcode::buffer;
            // The value is computed here, so that the stores recorded before its own cannot pull a load from
            // its guard.
            if (defers && value.step == 0 && !is_leaf(r_.code[value.node].op))
                value.node = r_.add({opcode::named, r_.type_of(value.node), 0, 0, "result"}, {value.node});
            const std::function<void()> write =
                lanes_ == 1 ? scalar_store(source_[original], location, target.node, op, value.node)
                            : wide_store(source_[original].flags, location[0].node, location[1], value);
            if (defers)
                options_.deferred->push_back(write);
            else
                write();
        }
    }

    std::function<void()> scalar_store(const node& original, const std::vector<wide>& location,
                                       node_id target, operation op, node_id value) {
        if (!location.empty() && (original.flags & flag::by_warp) != 0)
            return [store = options_.store_record, location, value, flags = original.flags] {
                store(location[0].node, location[1].node, value, (flags & flag::backwards) != 0);
            };
        return [&r = r_, op, target, value] {
            r.add({opcode::store, {}, std::uint64_t(op)}, {target, value});
        };
    }

    std::function<void()> wide_store(std::uint8_t flags, node_id array, const wide& index,
                                     const wide& value) {
        if (r_.type_of(array).is_struct())
            return store_structs(flags, array, index, value);
        node_id packet = spread(r_, value, lanes_);
        if (r_.type_of(packet).is_bool())
            packet = convert(r_, {kind::uint8, lanes_}, packet);
        if (index.is == form::ramp)
            return [store = options_.store_packet, array, flags = with_direction(flags, index),
                    first = lowest(index),
                    x = in_memory_order(index, packet)] { store(array, first, x, flags); };
        std::vector<std::pair<node_id, node_id>> writes;
        for (unsigned k = 0; k < lanes_; ++k)
            writes.emplace_back(r_.add({opcode::load, r_.type_of(array)}, {array, lane(index, k)}),
                                swizzle(r_, packet, std::array{k}));
        return one_by_one(writes);
    }

    std::function<void()> store_structs(std::uint8_t flags, node_id array, const wide& index,
                                        const wide& value) {
        const type t = r_.type_of(array);
        std::vector<node_id> fields;
        flatten(r_, value, lanes_, fields);
        if (index.is == form::ramp) {
            for (node_id& x : fields)
                x = in_memory_order(index, x);
            return [store = options_.store_fields, array, first = lowest(index), fields, flags] {
                store(array, first, fields, flags);
            };
        }
        std::vector<std::pair<node_id, node_id>> writes;
        for (unsigned k = 0; k < lanes_; ++k) {
            std::vector<node_id> scalars = fields;
            for (node_id& x : scalars)
                x = swizzle(r_, x, std::array{k});
            std::span<const node_id> rest(scalars);
            writes.emplace_back(r_.add({opcode::load, t}, {array, lane(index, k)}),
                                gather_leaves(r_, t, 1, rest).node);
        }
        return one_by_one(writes);
    }

    std::function<void()> one_by_one(const std::vector<std::pair<node_id, node_id>>& writes) {
        return [&r = r_, writes] {
            for (const auto& [to, x] : writes)
                r.add({opcode::store}, {to, x});
        };
    }

    void assign_variable(type t, const wide& target, operation op, const wide& value) {
        for (unsigned k = 0; k < t.fields().size(); ++k)
            assign_variable(t.fields()[k].type, target.fields[k], op, field_of(r_, value, k));
        if (t.is_struct())
            return;
        node_id x = spread(r_, value, lanes_);
        if (!masks_.empty()) {
            const node_id old = r_.take({r_.wrap(target.node), operand::source::variable});
            x = select(r_, current_mask(), op == operation::none ? x : binary(r_, op, old, x), old);
        }
        r_.add({opcode::store, {}, masks_.empty() ? std::uint64_t(op) : 0}, {target.node, x});
    }

    // Values that differ between lanes.

    node_id lane(const wide& x, unsigned k) {
        if (x.is == form::clamped)
            return x.fields[k].node;
        if (x.is == form::ramp)
            return binary(r_, x.step > 0 ? operation::add : operation::subtract, x.node,
                          r_.literal_bits(r_.type_of(x.node), k));
        return x.is == form::uniform ? x.node : swizzle(r_, x.node, std::array{k});
    }

    node_id lowest(const wide& index) { return lane(index, index.step > 0 ? 0 : lanes_ - 1); }

    node_id in_memory_order(const wide& index, node_id packet) {
        std::vector<unsigned> backwards(lanes_);
        std::iota(backwards.rbegin(), backwards.rend(), 0U);
        return index.step > 0 ? packet : swizzle(r_, packet, backwards);
    }

    std::vector<node_id> spread_all(std::span<const wide> values) {
        std::vector<node_id> ids(values.size());
        std::transform(values.begin(), values.end(), ids.begin(),
                       [&](const wide& v) { return spread(r_, v, lanes_); });
        return ids;
    }

    /// `make` for each scalar field of `t`, given that field of each value.
    template <class Make>
    wide by_field(type t, std::span<const wide> values, const Make& make) {
        if (!t.is_struct())
            return {form::vector, make(t.with_lanes(lanes_), values)};
        wide whole{form::fields};
        for (unsigned k = 0; k < t.fields().size(); ++k) {
            std::vector<wide> parts;
            for (const wide& v : values)
                parts.push_back(field_of(r_, v, k));
            whole.fields.push_back(by_field(t.fields()[k].type, parts, make));
        }
        return whole;
    }

    wide lane_by_lane(node_id id, const std::vector<wide>& x) {
        std::vector<wide> each;
        for (unsigned k = 0; k < lanes_; ++k) {
            std::vector<node_id> scalars(x.size());
            std::transform(x.begin(), x.end(), scalars.begin(), [&](const wide& v) { return lane(v, k); });
            each.push_back({form::uniform, copy(id, source_[id].type, scalars)});
        }
        return by_field(source_[id].type, each, [&](type t, std::span<const wide> parts) {
            std::vector<node_id> results(lanes_);
            std::ranges::transform(parts, results.begin(), &wide::node);
            return r_.add({opcode::compose, t}, results);
        });
    }

    /// The result as a ramp, where a ramp is only shifted, mirrored or truncated.
    std::optional<wide> as_ramp(node_id id, const std::vector<wide>& x) {
        const node n = source_[id];
        const bool narrows = n.op == opcode::cast && n.type.is_integer() && n.type.size() >= 4 &&
                             n.type.size() <= source_[source_.operand(id, 0)].type.size();
        if ((narrows || n.op == opcode::named) && x[0].is == form::ramp)
            return wide{form::ramp, copy(id, n.type, std::array{x[0].node}), x[0].step};
        const bool subtracts = operation(n.data) == operation::subtract;
        if (n.op != opcode::binary || (operation(n.data) != operation::add && !subtracts) ||
            std::max(x[0].is, x[1].is) > form::ramp || x[0].is == x[1].is)
            return std::nullopt;
        return wide{form::ramp, copy(id, n.type, std::array{x[0].node, x[1].node}),
                    x[0].step + (subtracts ? -x[1].step : x[1].step)};
    }

    /// The result as a clamped ramp, where min or max limits a ramp, or a clamped one is shifted or mirrored.
    std::optional<wide> as_clamped(node_id id, const std::vector<wide>& x) {
        const node n = source_[id];
        const bool subtracts = n.op == opcode::binary && operation(n.data) == operation::subtract;
        const bool keeps_step =
            n.op == opcode::binary
                ? subtracts || operation(n.data) == operation::add
                : n.op == opcode::builtin && (source_.text(id) == "min" || source_.text(id) == "max");
        if (!keeps_step || n.type.size() != 8 || std::min(x[0].is, x[1].is) != form::uniform ||
            x[0].step == x[1].step)
            return std::nullopt;
        wide result{form::clamped, 0, x[0].step + (subtracts ? -x[1].step : x[1].step)};
        for (unsigned k = 0; k < lanes_; ++k)
            result.fields.push_back(
                {form::uniform, copy(id, n.type, std::array{lane(x[0], k), lane(x[1], k)})});
        result.node = result.fields[0].node;
        return result;
    }

    /// Away from its limits, a clamped ramp is one wide access.
    wide load_clamped(type t, node_id array, const wide& index) {
        const node_id first = lowest(index);
        const node_id reach =
            binary(r_, operation::subtract, lane(index, index.step > 0 ? lanes_ - 1 : 0), first);
        const node_id consecutive =
            binary(r_, operation::equal, reach, r_.literal_bits(r_.type_of(reach), lanes_ - 1));
        std::vector<node_id> each;
        for (unsigned k = 0; k < lanes_; ++k)
            each.push_back(r_.add({opcode::load, t}, {array, lane(index, k)}));
        const node_id gathered = r_.add({opcode::compose, t.with_lanes(lanes_)}, each);
        return {form::vector, select(r_, consecutive, load_consecutive(t, array, index, 0), gathered)};
    }

    node_id load_consecutive(type t, node_id array, const wide& index, std::uint8_t flags) {
        const type stored(t.is_bool() ? kind::uint8 : t.lane(), lanes_);
        const node_id packet =
            options_.load_packet(array, lowest(index), stored, with_direction(flags, index));
        return convert(r_, t.with_lanes(lanes_), in_memory_order(index, packet));
    }

    wide load_structs(type t, node_id array, const wide& index) {
        std::vector<node_id> fields = options_.load_fields(array, lowest(index), lanes_);
        for (node_id& x : fields)
            x = in_memory_order(index, x);
        std::span<const node_id> rest(fields);
        return gather_leaves(r_, t, lanes_, rest);
    }

    /// Compares a ramp with a uniform value by the lane at which they meet, which takes no 64-bit vector.
    wide meets(operation op, const wide& ramp, node_id value) {
        const node_id ahead = convert(r_, kind::uint64,
                                      ramp.step > 0 ? binary(r_, operation::subtract, value, ramp.node)
                                                    : binary(r_, operation::subtract, ramp.node, value));
        const node_id at = r_.add({opcode::builtin, kind::uint64, 0, 0, "min"},
                                  {ahead, r_.literal_bits(kind::uint64, lanes_)});
        return {form::vector,
                binary(r_, op, spread(r_, {form::ramp, r_.literal_bits(kind::uint32, 0), 1}, lanes_),
                       convert(r_, kind::uint32, at))};
    }

    wide widened(node_id id, const std::vector<wide>& x) {
        const node n = source_[id];
        if (const auto ramp = as_ramp(id, x))
            return *ramp;
        if (const auto clamped = as_clamped(id, x))
            return *clamped;
        switch (n.op) {
            case opcode::compose: return {form::fields, 0, 0, x};
            case opcode::member: return x[0].fields[n.data];
            case opcode::in_bounds: return lane_by_lane(id, x);
            case opcode::call: return source_.callee(id).widenable ? inline_call(id, x) : lane_by_lane(id, x);
            case opcode::load:
                // Only the survey knows that a clamped index never wraps.
                if (x[1].step == 0 || r_.type_of(x[1].node).size() != 8 ||
                    (x[1].is == form::clamped && (n.flags & flag::in_range) == 0))
                    return lane_by_lane(id, x);
                if (n.type.is_struct())
                    return x[1].is == form::ramp ? load_structs(n.type, x[0].node, x[1])
                                                 : lane_by_lane(id, x);
                return x[1].is == form::ramp
                           ? wide{form::vector, load_consecutive(n.type, x[0].node, x[1], n.flags)}
                           : load_clamped(n.type, x[0].node, x[1]);
            case opcode::builtin:
                if (source_.text(id) != "abs")
                    break;
                return {form::vector, magnitude(r_, spread(r_, x[0], lanes_))};
            case opcode::select:
                return by_field(n.type, std::span(x).subspan(1), [&](type /*t*/, std::span<const wide> arms) {
                    const std::vector<node_id> ids = spread_all(arms);
                    return select(r_, x[0].is == form::uniform ? x[0].node : spread(r_, x[0], lanes_), ids[0],
                                  ids[1]);
                });
            default: break;
        }
        // `uniform && varying` stays a guard.
        if (n.op == opcode::binary && is_logical(operation(n.data)) && x[0].is == form::uniform) {
            const bool is_and = operation(n.data) == operation::logical_and;
            const node_id decided = r_.literal_bits(kind::boolean, is_and ? 0 : 1);
            return {form::vector,
                    select(r_, x[0].node, is_and ? x[1].node : decided, is_and ? decided : x[1].node)};
        }
        const bool tests_equality = n.op == opcode::binary && (operation(n.data) == operation::equal ||
                                                               operation(n.data) == operation::not_equal);
        if (tests_equality && x[0].is == form::ramp && x[1].is == form::uniform &&
            r_.type_of(x[1].node) == kind::uint64)
            return meets(operation(n.data), x[0], x[1].node);
        return by_field(n.type, x,
                        [&](type t, std::span<const wide> v) { return copy(id, t, spread_all(v)); });
    }

    // Control flow.

    /// The lanes that a branch, or a loop's variable, leaves active.
    struct mask {
        node_id node;
        bool of_loop;
    };

    node_id value_of(const mask& m) {
        return m.of_loop ? r_.add({opcode::read, r_.type_of(m.node)}, {m.node}) : m.node;
    }

    node_id current_mask() {
        node_id all = value_of(masks_.front());
        for (std::size_t k = 1; k < masks_.size(); ++k)
            all = binary(r_, operation::logical_and, all, value_of(masks_[k]));
        return all;
    }

    /// Retires the lanes that break, or that fail the loop's test, and leaves once none is left.
    void leave_loop(const std::vector<wide>& test) {
        const mask loop =
            *std::find_if(masks_.rbegin(), masks_.rend(), [](const mask& m) { return m.of_loop; });
        const node_id staying =
            test.empty() ? unary(r_, operation::logical_not, current_mask()) : spread(r_, test[0], lanes_);
        const node_id remaining = binary(r_, operation::logical_and, value_of(loop), staying);
        r_.add({opcode::store}, {value_of(loop), remaining});
        const node_id any = r_.add({opcode::builtin, kind::boolean, 0, 0, "any"}, {value_of(loop)});
        r_.add({opcode::loop_test}, {any});
    }

    [[nodiscard]] bool breaks_out(node_id loop) const {
        for (node_id id = loop + 1; source_[id].op != opcode::end || source_[id].data != loop; ++id) {
            if (source_[id].op == opcode::jump)
                return true;
        }
        return source_[loop].op == opcode::loop;
    }

    node_id nested(node_id id) {
        const node n = source_[id];
        if (n.op == opcode::otherwise)
            set(id, get(node_id(source_[id - 1].data)));
        const std::vector<wide> x = n.op == opcode::otherwise ? std::vector{get(id)} : operands_of(id);
        const std::size_t outer_masks = masks_.size();
        node_id next = 0;
        if (!is_loop(n.op) && !x.empty() && x[0].is != form::uniform) {
            set(id, x[0]);
            masks_.push_back(
                {n.op == opcode::branch ? x[0].node : unary(r_, operation::logical_not, x[0].node), false});
            next = block(id + 1);
        } else {
            if (lanes_ > 1 && is_loop(n.op) && breaks_out(id)) {
                const type t(kind::boolean, lanes_);
                const node_id entering =
                    masks_.empty() ? convert(r_, t, r_.literal_bits(kind::boolean, 1)) : current_mask();
                masks_.push_back({r_.add({opcode::variable, t, 0, 0, "active"}, {entering}), true});
            }
            std::vector<node_id> ids;
            for (std::size_t k = 0; n.op != opcode::otherwise && k < x.size(); ++k)
                ids.push_back(x[k].node);
            const node_id opener = copy(id, n.type, ids);
            set(id, {form::uniform, opener});
            r_.fill(opener, [&] { next = block(id + 1); });
        }
        masks_.resize(outer_masks);
        return next;
    }

    recorder& r_;
    const tape& source_;
    std::span<const wide> inputs_;
    const replay_options& options_;
    unsigned lanes_;
    node_id first_ = 0, last_ = 0;
    std::unordered_map<node_id, wide> known_;
    std::map<node_id, node_id> first_copies_; ///< where the copy of each node begins
    std::vector<mask> masks_;
    wide result_;
};

} // namespace

wide replay_section(recorder& r, node_id section, std::span<const wide> inputs,
                    const replay_options& options) {
    return replayer(r, r.code, inputs, options).run(section + 1);
}

wide replay_tape(recorder& r, const tape& source, std::span<const wide> inputs,
                 const replay_options& options) {
    return replayer(r, source, inputs, options).run(0);
}

void flatten(recorder& r, const wide& value, unsigned lanes, std::vector<node_id>& leaves) {
    if (value.is != form::fields && !r.type_of(value.node).is_struct())
        return leaves.push_back(lanes == 1 ? value.node : spread(r, value, lanes));
    const std::size_t count =
        value.is == form::fields ? value.fields.size() : r.type_of(value.node).fields().size();
    for (unsigned k = 0; k < count; ++k)
        flatten(r, field_of(r, value, k), lanes, leaves);
}

wide gather_leaves(recorder& r, type t, unsigned lanes, std::span<const node_id>& leaves) {
    if (!t.is_struct()) {
        const node_id leaf = convert(r, lanes == 1 ? t : t.with_lanes(lanes), leaves.front());
        leaves = leaves.subspan(1);
        return {lanes == 1 ? form::uniform : form::vector, leaf};
    }
    wide whole{form::fields};
    std::vector<node_id> parts;
    for (const field& f : t.fields())
        parts.push_back(whole.fields.emplace_back(gather_leaves(r, f.type, lanes, leaves)).node);
    return lanes == 1 ? wide{form::uniform, r.add({opcode::compose, t}, parts)} : whole;
}

node_id record_section(recorder& r, std::span<const recorder::spec> inputs, traced_body body) {
    const node_id section = r.add({opcode::section});
    r.fill(section, [&] {
        std::array<handle, 4> nodes{};
        for (std::size_t k = 0; k < inputs.size(); ++k)
            nodes.at(k) = r.wrap(r.add({opcode::input, inputs[k].type, k, inputs[k].flags}));
        const handle result = body(std::span(nodes).first(inputs.size()));
        if (result.trace != 0) {
            const node_id value = r.take(result);
            r.code.nodes[section].type = r.type_of(value);
            r.add({opcode::result}, {value});
        }
        r.finish();
    });
    return section;
}

} // namespace metakern::detail
