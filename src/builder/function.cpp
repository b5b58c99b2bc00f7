#include "builder/function.hpp"

#include "builder/includes.hpp"
#include "ir/arithmetic.hpp"
#include "ir/spelling.hpp"
#include "ir/survey.hpp"

#include <algorithm>
#include <atomic>

namespace metakern::detail {
namespace {

node_id add_parameter(recorder& r, const parameter& p, std::size_t index, std::string_view name) {
    if (!p.is_array)
        return r.add({opcode::input, p.element, index, 0, name});
    const unsigned space = p.space == address_space::local      ? flag::in_local
                           : p.space == address_space::private_ ? flag::in_private
                                                                : 0;
    return r.add({opcode::array_input, p.element, index,
                  std::uint8_t(space | (p.read_only ? flag::read_only : 0)), name});
}

void find_properties(function_definition& f) {
    const tape& code = f.body;
    f.written = code.written_arrays(0);
    f.can_trap = f.knows_position = false;
    for (node_id id = 0; id < code.size(); ++id) {
        const opcode op = code[id].op;
        const node_id root = op == opcode::store ? code.target_root(code.operand(id, 0)) : id;
        const bool writes_outside = op == opcode::store && code[root].op == opcode::load &&
                                    code[code.operand(root, 0)].op != opcode::private_array;
        f.needs_group = f.needs_group || op == opcode::barrier || op == opcode::group_scratch ||
                        (op == opcode::raw_text && mentions_barrier(code.text(id))) ||
                        (code.has_callee(id) && code.callee(id).needs_group);
        f.knows_position = f.knows_position || op == opcode::work_item || is_raw(op) ||
                           (code.has_callee(id) && code.callee(id).knows_position);
        f.has_effects = f.has_effects || writes_outside || op == opcode::atomic ||
                        op == opcode::effect_call || op == opcode::barrier || is_raw(op);
        // A loop that does not end on a value which its guard excludes is as bad as a fault.
        f.can_trap = f.can_trap || code.can_trap(id) || is_loop(op);
    }
    if (!f.can_trap && !f.has_effects) {
        survey found;
        found.run(f.body, f.captured, {1, 1});
        f.widenable = found.widenable;
    }
}

} // namespace

void describe_function(function_definition& made, std::string_view name, type result,
                       std::span<const parameter> parameters, place where) {
    static std::atomic<std::uint64_t> next_serial = 1;
    made.name = name;
    made.result = result;
    made.parameters.assign(parameters.begin(), parameters.end());
    made.where = where;
    made.serial = next_serial++;
}

shared<function_definition> new_function(std::string_view name, type result,
                                         std::span<const parameter> parameters, place where) {
    auto made = share<function_definition>();
    describe_function(*made, name, result, parameters, where);
    return made;
}

void trace_into(function_definition& definition, trace_kind kind, parameter_names names, bool literals,
                traced_body body) {
    check_identifier(definition.name, kind == trace_kind::kernel ? "a kernel" : "a function");
    if (names.size() != 0 && names.size() != definition.parameters.size())
        raise("{} has {} parameters and {} names for them, at {}", definition.name,
              definition.parameters.size(), names.size(), to_string(definition.where));
    for (const std::string_view name : names)
        check_identifier(name, "a parameter");
    recorder r(kind);
    const recording scope(r);
    r.literals = literals;
    r.at(definition.where);
    std::vector<handle> inputs;
    for (const parameter& p : definition.parameters)
        inputs.push_back(r.wrap(
            add_parameter(r, p, inputs.size(), names.size() == 0 ? "" : std::data(names)[inputs.size()])));
    const handle result = body(inputs);
    if (!definition.result.is_none())
        r.add({opcode::result}, {convert(r, definition.result, r.take(result))});
    r.finish();
    definition.body = std::move(r.code);
    definition.captured = std::move(r.bound);
    find_properties(definition);
}

function_handle trace_function(std::string_view name, type result, std::span<const parameter> parameters,
                               parameter_names names, traced_body body, place where) {
    const auto made = new_function(name, result, parameters, where);
    trace_into(*made, trace_kind::function, names, true, body);
    return function_handle(made.get());
}

function_handle text_function(std::string_view name, type result, std::span<const parameter> parameters,
                              std::string_view source, std::span<const function_handle> uses, place where) {
    check_identifier(name, "a function");
    const std::vector<std::string_view> words = identifiers_in(source);
    if (std::find(words.begin(), words.end(), name) == words.end())
        raise("the text of the function {} does not define it, at {}: give its whole definition, not only "
              "the body",
              name, to_string(where));
    const auto made = new_function(name, result, parameters, where);
    made->source = with_includes(source, {}, {}, false);
    if (!made->source.ends_with('\n'))
        made->source += '\n';
    made->uses.assign(uses.begin(), uses.end());
    made->needs_group =
        mentions_barrier(source) ||
        std::any_of(uses.begin(), uses.end(), [](const function_handle& f) { return f->needs_group; });
    made->has_effects = result.is_none() || made->needs_group ||
                        std::any_of(parameters.begin(), parameters.end(),
                                    [](const parameter& p) { return p.is_array && !p.read_only; });
    return function_handle(made.get());
}

node_id record_call(recorder& r, const function_handle& callee, std::span<const node_id> inputs) {
    std::vector<node_id> all(inputs.begin(), inputs.end());
    for (const node_id captured : r.adopt(callee->body, callee->captured))
        all.push_back(captured);
    return r.add(
        {callee->has_effects ? opcode::effect_call : opcode::call, callee->result, r.add_function(callee)},
        all);
}

handle call_function(const function_handle& callee, std::initializer_list<operand> arguments) {
    recorder& r = active(operands(arguments));
    std::vector<node_id> inputs;
    for (const operand& x : arguments) {
        const parameter& p = callee->parameters[inputs.size()];
        inputs.push_back(p.is_array ? r.take(x) : convert(r, p.element, r.take(x)));
    }
    return r.wrap(record_call(r, callee, inputs));
}

} // namespace metakern::detail
