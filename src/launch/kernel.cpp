// Typed kernels. The body is traced once; each way of passing views to it is a replay of that tape.

#include "builder/function.hpp"
#include "ir/arithmetic.hpp"
#include "ir/replay.hpp"
#include "launch/elementwise.hpp"
#include "launch/geometry.hpp"

#include <metakern/kernel.hpp>
#include <metakern/work_item.hpp>

#include <cstring>

namespace metakern::detail {

struct kernel_definition : function_definition {
    unsigned dimensions = 1; ///< that its body asks about
    bool asks_grid_size = false;
};

namespace {

constexpr std::size_t max_parameters = 256;

/// The arguments of one call.
struct call_nodes {
    std::span<const handle> declared;
    std::vector<node_id> captured;
    std::array<node_id, 3> grid_end{}, grid_size{};
    unsigned guarded_dimensions = 0;
};

call_nodes bind_rest(recorder& r, const kernel_definition& k, const grid& over,
                     std::span<const handle> declared) {
    call_nodes nodes{declared, r.adopt(k.body, k.captured)};
    nodes.guarded_dimensions = k.needs_group ? 0 : std::max(k.dimensions, over.dimensions());
    for (unsigned d = 0; d < nodes.guarded_dimensions; ++d) {
        const std::size_t unset = 0;
        nodes.grid_end[d] =
            r.bind_value(kind::uint64, &unset, std::array{"grid_end", "grid_end_y", "grid_end_z"}[d]);
        if (k.asks_grid_size)
            nodes.grid_size[d] = r.bind_value(kind::uint64, &over.size()[d],
                                              std::array{"grid_size", "grid_size_y", "grid_size_z"}[d]);
    }
    return nodes;
}

void set_grid_end(recorder& r, const call_nodes& nodes, const grid& part) {
    for (unsigned d = 0; d < nodes.guarded_dimensions; ++d) {
        const std::size_t end = part.origin()[d] + part.size()[d];
        std::memcpy(&r.bound.bytes[r.bound.slots[r.code[nodes.grid_end[d]].data].offset], &end, sizeof end);
    }
}

/// PoCL keeps a shifted pointer for each work-item across a barrier. All or none go, which makes two
/// variants.
void drop_zero_offsets(recorder& r) {
    const auto is_array = [&](const binding& slot) { return r.code[slot.node].op == opcode::buffer; };
    if (std::ranges::any_of(r.bound.slots,
                            [&](const binding& slot) { return is_array(slot) && slot.offset != 0; }))
        return;
    for (const binding& slot : r.bound.slots) {
        if (is_array(slot))
            r.code.nodes[slot.node].flags |= flag::at_start;
    }
}

/// Records the body for these arguments, and returns the kernel's leading parameters.
std::vector<node_id> instantiate(recorder& r, const kernel_definition& k, const call_nodes& nodes,
                                 bool guarded) {
    r.at(k.where);
    std::array<node_id, 24> work_items{};
    node_id outside = 0;
    for (unsigned d = 0; d < nodes.guarded_dimensions; ++d) {
        work_items[unsigned(query::global_size) * 4 + d] = nodes.grid_size[d];
        if (!guarded)
            continue;
        work_items[d] = r.add({opcode::work_item, kind::uint64, d});
        const node_id past = binary(r, operation::greater_equal, work_items[d], nodes.grid_end[d]);
        outside = d == 0 ? past : binary(r, operation::logical_or, outside, past);
    }
    if (guarded && nodes.guarded_dimensions != 0)
        r.fill(r.add({opcode::branch}, {outside}), [&] {
            r.add({opcode::jump, {}, std::uint64_t(jump::leave_kernel)});
        });
    std::vector<wide> inputs;
    std::vector<node_id> leading;
    for (const handle& given : nodes.declared) {
        const node bound = r.code[given.id];
        node_id parameter = given.id;
        // A second node for the same binding carries the parameter's name, and keeps two spans of one vector
        // apart.
        if (bound.op == opcode::argument || bound.op == opcode::buffer || bound.op == opcode::local_buffer) {
            const auto declared = node_id(inputs.size());
            parameter = r.add(
                {bound.op, bound.type, bound.data,
                 std::uint8_t((k.body[declared].flags & flag::read_only) | (bound.flags & flag::at_start)),
                 k.body.text(declared)});
            leading.push_back(parameter);
        } else if (bound.op != opcode::view && !k.body.text(node_id(inputs.size())).empty()) {
            parameter =
                r.add({opcode::named, bound.type, 0, 0, k.body.text(node_id(inputs.size()))}, {parameter});
        }
        inputs.push_back({wide::form::uniform, parameter});
    }
    replay_tape(r, k.body, inputs, {1, nodes.captured, work_items});
    return leading;
}

} // namespace

kernel_handle trace_kernel(std::string_view name, std::span<const parameter> parameters,
                           parameter_names names, traced_body body, place where) {
    const auto made = share<kernel_definition>();
    describe_function(*made, name, {}, parameters, where);
    if (parameters.size() > max_parameters)
        raise("{} has {} parameters, over the limit of {}", name, parameters.size(), max_parameters);
    trace_into(*made, trace_kind::kernel, names, true, body);
    for (const node& n : made->body.nodes) {
        if (n.op == opcode::work_item && n.data % 4 < 3) {
            made->dimensions = std::max(made->dimensions, unsigned(n.data % 4) + 1);
            made->asks_grid_size = made->asks_grid_size || query(n.data / 4) == query::global_size;
        }
    }
    return kernel_handle(made.get());
}

std::string kernel_source(const kernel_handle& k, bool annotated) {
    recorder r(trace_kind::call);
    const recording scope(r);
    std::vector<handle> declared;
    for (const parameter& p : k->parameters) {
        const binding::form form =
            p.space == address_space::local ? binding::form::local : binding::form::memory;
        declared.push_back(r.wrap(
            p.is_array ? r.bind_array({form, 0, p.element, {}, nullptr, 0, 0}, 0)
                       : r.bind_value(p.element, std::vector<std::byte>(p.element.size()).data(), {})));
    }
    const std::vector<node_id> leading = instantiate(r, *k, bind_rest(r, *k, grid(1), declared), true);
    const printed_kernel printed = print_kernel(r.code, {k->name, 0, false, k->dimensions, 0, leading});
    return annotated ? printed.annotated() : printed.source;
}

void launch_kernel(const kernel_handle& k, const grid& given, function_ref<void(std::span<handle>)> bind) {
    const scoped_call call(begin_call());
    call->declared.resize(k->parameters.size());
    bind(call->declared);
    const call_nodes nodes = bind_rest(call->trace, *k, given, call->declared);
    call->choose_queue();
    if (given.empty())
        return;
    call->stage_host_operands(nullptr);
    const device_state& on = call->on->state().context->device;
    const grid over =
        k->needs_group && !given.has_group() ? with_dividing_group(given, on, on.info.max_group_size) : given;
    if (k->needs_group && on.is_pocl_cpu)
        drop_zero_offsets(call->trace);
    // Two spans of one vector share a node, so the tape alone does not say which parameter has which.
    call->variant.assign(1, k->serial);
    for (const handle& argument : call->declared)
        call->variant.push_back(argument.id);
    const auto as_written = [&](const grid& part) {
        set_grid_end(call->trace, nodes, part);
        launch(*call,
               {k->name, call->variant, part, k->needs_group ? grouping::exact : grouping::padded, [&] {
                    print_options options = options_for(*call, k->name, part);
                    std::vector<node_id> leading;
                    return generate_kernel(*call, options, [&] {
                        options.leading = leading = instantiate(call->trace, *k, nodes, true);
                    });
                }});
    };
    launch_in_best_form(
        *call, over,
        {k->name, k->body, [&] { return instantiate(call->trace, *k, nodes, false), true; }, as_written});
    call->return_host_operands();
}

} // namespace metakern::detail
