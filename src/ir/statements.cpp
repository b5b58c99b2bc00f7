// Records variables, stores and control flow.

#include "ir/statements.hpp"

#include "ir/arithmetic.hpp"
#include "ir/spelling.hpp"

#include <metakern/control.hpp>
#include <metakern/work_item.hpp>

#include <algorithm>

namespace metakern::detail {
namespace {

void check_writable(recorder& r, node_id target) {
    r.finish();
    if (!r.code.is_target(target))
        raise("this is a computed value and cannot be assigned, near {}", to_string(r.current_place()));
}

void store(recorder& r, node_id target, operation op, node_id value) {
    const type t = r.type_of(target);
    if (op != operation::none) {
        // OpenCL's `a op= b` is C++'s only where nothing is promoted.
        const bool shifts = op == operation::shift_left || op == operation::shift_right;
        const type other = r.type_of(value);
        if (t.is_struct() || other.is_struct() || arithmetic_type(t, shifts ? t : other) != t ||
            (needs_integers(op) && (t.is_float() || other.is_float())))
            return store(r, target, operation::none, binary(r, op, target, value));
    }
    value = convert(r, t, value);
    if (r.code[target].op == opcode::compose && t.is_struct()) { // a zip of elements
        for (unsigned k = 0; k < t.fields().size(); ++k)
            store(r, r.code.operand(target, k), op, member(r, value, k));
        return;
    }
    check_writable(r, target);
    if (const node_id root = r.code.target_root(target); r.code[root].op == opcode::load) {
        const node& array = r.code[r.code.operand(root, 0)];
        const node& index = r.code[r.code.operand(root, 1)];
        const bool has_fixed_size = array.op == opcode::local_array || array.op == opcode::private_array;
        if (has_fixed_size && index.op == opcode::literal && index.data >= array.data &&
            r.block() == array.block)
            raise("the index {} is out of range for an array of {} elements, near {}",
                  std::int64_t(index.data), array.data, to_string(r.current_place()));
    }
    r.add({opcode::store, {}, std::uint64_t(op)}, {target, value});
}

void run_block(recorder& r, node_id opener, block_body body) {
    const recording scope(r);
    r.fill(opener, body);
}

/// Throws inside an algorithm's lambda or a view and, unless `functions_may`, inside a device function.
void require_kernel_body(const recorder& r, std::string_view what, bool functions_may) {
    if (r.inside([](opcode op) { return op == opcode::section; }))
        raise("{} cannot stand in an algorithm's lambda or in a view, near {}: write an mk::kernel, or take "
              "positions from mk::counting",
              what, to_string(r.current_place()));
    if (!functions_may && r.kind() == trace_kind::function)
        raise("{} cannot stand in a device function, near {}: put it in the kernel's body", what,
              to_string(r.current_place()));
}

} // namespace

handle declare(type t, const operand* initial, std::string_view name, place where) {
    if (!name.empty())
        check_identifier(name, "a variable");
    recorder& r = initial != nullptr ? active({initial}) : active();
    const node_id value = initial != nullptr ? convert(r, t, r.take(*initial)) : r.zero(t);
    r.at(where);
    const node_id variable = r.add({opcode::variable, r.type_of(value), 0, 0, name}, {value});
    return r.wrap(r.add({opcode::read, r.type_of(value)}, {variable}));
}

handle declare_array(address_space space, type t, std::size_t count, std::string_view name, place where) {
    if (!name.empty())
        check_identifier(name, "an array");
    recorder& r = active();
    r.at(where);
    if (count == 0 || count > (std::size_t{1} << 24U) / t.size())
        raise("an array in a kernel needs at least 1 element and at most 16 MiB, not {} of {} bytes, at {}",
              count, t.size(), to_string(where));
    if (space == address_space::local)
        require_kernel_body(r, "a local array", false);
    return r.wrap(r.add(
        {space == address_space::local ? opcode::local_array : opcode::private_array, t, count, 0, name}));
}

handle group_scratch(type element) {
    recorder& r = active();
    require_kernel_body(r, "a group call", false);
    return r.wrap(r.add({opcode::group_scratch, element}));
}

handle element(const handle& array, const operand& index, place where) {
    const operand whole(array);
    recorder& r = active({&whole});
    const node_id from = r.take(whole);
    node_id i = r.take(index);
    if (r.type_of(i).is_bool())
        i = convert(r, kind::int32, i);
    r.at(where);

    return r.wrap(r.add({opcode::load, r.type_of(from)}, {from, i}));
}

handle size_of(const handle& array) {
    const operand whole(array);
    recorder& r = active({&whole});
    return r.wrap(r.add({opcode::size_of, kind::uint64}, {r.take(whole)}));
}

void assign(const handle& target, operation op, const operand& value, place where) {
    const operand left(target);
    recorder& r = active({&left});
    const node_id x = r.take(value);
    node_id to = r.take(left);

    if (op != operation::none && r.code[r.code.target_root(to)].op == opcode::read)
        to = r.take({target, operand::source::variable});
    r.at(where);
    store(r, to, op, x);
}

handle in_bounds(const operand& index, const operand& size, place where) {
    recorder& r = active({&index, &size});
    const node_id i = convert(r, kind::uint64, r.take(index));
    const node_id n = convert(r, kind::uint64, r.take(size));
    r.at(where);
    return r.wrap(r.add({opcode::in_bounds, kind::boolean}, {i, n}));
}

handle branch(const operand& condition, block_body body, place where) {
    recorder& r = active({&condition});
    const node_id test = convert(r, kind::boolean, r.take(condition));
    r.at(where);
    run_block(r, r.add({opcode::branch}, {test}), body);
    return r.wrap(r.code.size() - 1);
}

void otherwise(const handle& ended_branch, block_body body, place where) {
    const operand ended(ended_branch);
    recorder& r = active({&ended});
    r.at(where);
    if (ended_branch.trace != r.serial() || ended_branch.id + 1 != r.code.size())
        raise("else_ must directly follow its if_, at {}", to_string(where));
    run_block(r, r.add({opcode::otherwise}), body);
}

handle choose(type result, const operand& condition, function_ref<handle()> if_true,
              function_ref<handle()> if_false) {
    recorder& r = active({&condition});
    const node_id test = convert(r, kind::boolean, r.take(condition));
    const node_id variable = r.add({opcode::variable, result});
    std::array<node_id, 2> values{};
    std::vector<node_id> frame{variable};
    for (const unsigned arm : {0U, 1U}) {
        frame.push_back(arm == 0 ? r.add({opcode::branch}, {test}) : r.add({opcode::otherwise}));
        run_block(r, frame.back(), [&] {
            values[arm] = convert(r, r.type_of(variable), r.take(arm == 0 ? if_true() : if_false()));
            r.code.nodes[variable].type = r.type_of(values[arm]);
            frame.push_back(r.add({opcode::store},
                                  {r.add({opcode::read, r.type_of(variable)}, {variable}), values[arm]}));
        });
        frame.push_back(r.code.size() - 1);
    }
    const std::span recorded = std::span(r.code.nodes).subspan(variable);
    if (std::size_t(std::count_if(recorded.begin(), recorded.end(),
                                  [](const node& n) { return is_statement(n.op); })) > frame.size())
        return r.wrap(r.add({opcode::read, r.type_of(variable)}, {variable}));
    // Arms without statements make a plain choice, which an enclosing guard can cover in turn.
    for (const node_id id : frame)
        r.code.nodes[id] = {opcode::literal,       0, kind::int32, 0, r.code[id].first_operand,
                            r.code[id].first_char, 0};
    for (node& n : recorded)
        n.block = is_leaf(n.op) ? 0 : r.block();
    return r.wrap(select(r, test, values[0], values[1]));
}

void counted_loop(const operand& begin, const operand& end, const operand& step,
                  function_ref<void(const handle&)> body, place where) {
    recorder& r = active({&begin, &end, &step});
    std::array ids{r.take(begin), r.take(end), r.take(step)};
    r.at(where);
    const type counter = common_type(r.type_of(ids[0]), r.type_of(ids[1]));
    const node stride = r.code[ids[2]];
    const bool is_literal = stride.op == opcode::literal;
    const bool down = is_literal && !stride.type.is_bool() &&
                      (stride.type.is_float() || stride.type.is_signed_integer()) &&
                      (stride.data >> (8 * stride.type.size() - 1) & 1U) != 0;
    if (counter.is_struct() || counter.is_vector() || counter.is_bool() ||
        (stride.type.is_float() && !counter.is_float()) || (is_literal && stride.data == 0))
        raise("for_ counts with numbers, by a step of the bounds' kind that is not 0, at {}",
              to_string(where));
    for (node_id& id : ids)
        id = convert(r, counter, id);
    const auto is_signed = [](type t) { return t.is_float() || t.is_signed_integer(); };
    const bool either_way = !is_literal && is_signed(stride.type) && is_signed(counter);
    const node_id opener = r.add({opcode::counted_loop, counter, either_way ? 2 : std::uint64_t(down)}, ids);
    run_block(r, opener, [&] { body(r.wrap(opener)); });
}

void tested_loop(function_ref<handle()> condition, block_body body, place where) {
    recorder& r = active();
    r.at(where);
    run_block(r, r.add({opcode::loop}), [&] {
        const node_id test = r.take(condition());
        r.at(where);
        r.add({opcode::loop_test}, {test});
        body();
    });
}

void record_jump(jump to, place where) {
    recorder& r = active();
    r.at(where);
    if (to == jump::leave_kernel)
        require_kernel_body(r, "return_", false);
    else if (!r.inside(is_loop) && r.kind() != trace_kind::stream)
        raise("break_ and continue_ need an enclosing mk::for_ or mk::while_, at {}", to_string(where));
    r.add({opcode::jump, {}, std::uint64_t(to)});
}

void by_feature(unsigned wanted, function_ref<void()> body, function_ref<void()> otherwise) {
    recorder& r = active();
    run_block(r, r.add({opcode::only_if, {}, wanted}), body);
    run_block(r, r.add({opcode::only_if, {}, wanted, flag::negated}), otherwise);
}

handle work_item(query what, unsigned dimension, place where) {
    recorder& r = active();
    r.at(where);
    require_kernel_body(r, "a work-item's position", what != query::global_size);
    if (dimension > 3)
        raise("a grid has dimensions 0, 1 and 2, not {}, at {}", dimension - 1, to_string(where));
    return r.wrap(r.add({opcode::work_item, kind::uint64, unsigned(what) * 4 + dimension}));
}

void barrier(bool global_memory, place where) {
    recorder& r = active();
    r.at(where);
    require_kernel_body(r, "a barrier", true);
    r.add({opcode::barrier, {}, std::uint64_t(global_memory)});
}

} // namespace metakern::detail
