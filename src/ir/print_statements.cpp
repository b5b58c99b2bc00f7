// Prints the parameters and statements of one function.

#include "ir/print_state.hpp"

#include <metakern/control.hpp>
#include <metakern/work_item.hpp>

#include <algorithm>

namespace metakern::detail {
namespace {

bool is_parameter(opcode op) {
    return op == opcode::argument || op == opcode::buffer || op == opcode::local_buffer ||
           op == opcode::group_scratch || op == opcode::input || op == opcode::array_input;
}

std::string_view parameter_role(const node& n) {
    if (n.op == opcode::group_scratch || n.op == opcode::local_buffer)
        return "scratch";
    if (!is_array(n.op))
        return n.op == opcode::input ? "x" : "arg";
    if ((n.flags & flag::is_output) != 0)
        return "out";
    return (n.flags & (flag::is_input | flag::read_only)) != 0 ? "in" : "data";
}

} // namespace

body_printer::body_printer(program_printer& program, const tape& code, const function_definition* definition,
                           bool check_bounds)
    : program_(program), code_(code), definition_(definition), check_bounds_(check_bounds),
      plan_(code, program.options.features), name_(code.size()) {
    // Callees take their names first, so that no local name hides one.
    std::vector<node_id> by_rank;
    for (node_id id = 0; id < code.size(); ++id) {
        if (plan_.live[id])
            by_rank.push_back(id);
    }
    std::sort(by_rank.begin(), by_rank.end(),
              [&](node_id a, node_id b) { return plan_.rank[a] < plan_.rank[b]; });
    for (const node_id id : by_rank) {
        program.needs.use(code[id].type);
        if (code.has_callee(id))
            program.function(code.callee(id));
    }
    names_ = program.names;
    name_parameters();
    listing prologue;
    for (const node_id id : by_rank) {
        if (code[id].op == opcode::local_array)
            declare_array(id, prologue);
    }
    for (node_id id = 0; id < code.size(); ++id) {
        if (plan_.live[id] && is_statement(code[id].op))
            statement(id);
    }
    flush_raw(false);
    prologue.add(std::exchange(body, {}));
    declare_parameters();
    body.add(prologue);
}

void body_printer::name_parameters() {
    const std::span<const node_id> leading =
        definition_ == nullptr ? program_.options.leading : std::span<const node_id>();
    const std::set<node_id> is_leading(leading.begin(), leading.end());
    const auto always = [&](node_id id) {
        const node& n = code_[id];
        if (n.op == opcode::input || n.op == opcode::array_input)
            return definition_ != nullptr;
        return (n.flags & flag::exact_name) != 0;
    };
    for (node_id id = 0; id < code_.size(); ++id) {
        if (is_parameter(code_[id].op) && (plan_.live[id] || always(id)) && !is_leading.contains(id))
            parameter_nodes_.push_back(id);
    }
    const auto order = [&](node_id id) {
        return std::tuple(!always(id), always(id) ? id : is_array(code_[id].op) ? 0 : 1, plan_.rank[id]);
    };
    std::sort(parameter_nodes_.begin(), parameter_nodes_.end(),
              [&](node_id a, node_id b) { return order(a) < order(b); });
    parameter_nodes_.insert(parameter_nodes_.begin(), leading.begin(), leading.end());

    const auto hint = [&](node_id id) {
        return code_.text(id).empty() ? parameter_role(code_[id]) : code_.text(id);
    };
    std::map<std::string_view, unsigned> sharing;
    for (const node_id id : parameter_nodes_)
        ++sharing[hint(id)];
    for (const node_id id : parameter_nodes_) {
        program_.needs.use(code_[id].type);
        if (code_[id].op != opcode::input && (code_[id].flags & flag::exact_name) != 0)
            name_[id] = code_.text(id);
        else
            name_[id] = sharing[hint(id)] > 1 ? names_.take_numbered(hint(id)) : names_.take(hint(id));
    }
}

void body_printer::declare_parameters() {
    using part = printed_parameter::part;
    const std::size_t declared = definition_ == nullptr ? 0 : definition_->parameters.size();
    for (const node_id id : parameter_nodes_) {
        const node& n = code_[id];
        const std::size_t slot =
            n.data + (n.op == opcode::input || n.op == opcode::array_input ? 0 : declared);
        const auto add = [&](part is, std::size_t bytes, std::string_view type_name,
                             const std::string& name) {
            parameters.push_back({is, slot, bytes});
            declarations.push_back(fmt::format("{} {}", type_name, name));
        };
        if (!is_array(n.op)) {
            add(part::value, n.type.size(), definition_ == nullptr ? storage_name(n.type) : n.type.name(),
                name_[id]);
            continue;
        }
        const part is = n.op == opcode::group_scratch  ? part::group_scratch
                        : n.op == opcode::local_buffer ? part::local_memory
                                                       : part::pointer;
        add(is, n.type.size(), pointer_type(id, n.type), name_[id]);
        if (n.op == opcode::buffer && definition_ == nullptr && (n.flags & flag::at_start) == 0) {
            const std::string offset = names_.take(name_[id] + "_offset");
            add(part::offset, 8, "ulong", offset);
            body.add(fmt::format("    {} += {};\n", name_[id], offset));
        }
        if (size_names_.contains(id))
            add(part::size, 8, "ulong", size_names_[id]);
    }
    if (uses_fault_) {
        parameters.push_back({part::fault, 0, 8});
        declarations.push_back(fmt::format("global uint* {}", fault_name));
    }
    if (definition_ != nullptr && definition_->value_last) {
        std::rotate(&parameters[declared - 1], &parameters[declared - 1] + 1, &parameters.back() + 1);
        std::rotate(&declarations[declared - 1], &declarations[declared - 1] + 1, &declarations.back() + 1);
    }
}

void body_printer::declare_array(node_id id, listing& prologue) {
    const node& n = code_[id];
    name_[id] = name_for(id);
    program_.local_bytes += n.data * n.type.size();
    prologue.add(fmt::format("    local {} {}[{}];\n", storage_name(n.type), name_[id], n.data),
                 code_.places[id]);
}

std::string body_printer::name_for(node_id id) {
    const node& n = code_[id];
    switch (n.op) {
        case opcode::named:
        case opcode::variable:
        case opcode::local_array:
        case opcode::private_array:
            if (!code_.text(id).empty())
                return names_.take(code_.text(id));
            return n.op == opcode::variable ? names_.take_numbered("v")
                                            : names_.take(n.op == opcode::local_array ? "shared" : "items");
        case opcode::work_item: {
            constexpr std::array roles{"gid", "lid", "group", "grid_size", "group_size", "groups"};
            constexpr std::array dimensions{"", "_y", "_z", ""};
            return names_.take(fmt::format("{}{}", roles[n.data / 4], dimensions[n.data % 4]));
        }
        case opcode::counted_loop:
            for (const char* letter : {"i", "j", "k"}) {
                if (names_.is_free(letter))
                    return names_.take(letter);
            }
            return names_.take("i");
        case opcode::load: return names_.take_numbered("x");
        case opcode::atomic: return names_.take("old");
        default: return names_.take_numbered(n.type.is_bool() ? "c" : "t");
    }
}

void body_printer::line(const std::string& code) {
    flush_raw(false);
    body.add(fmt::format("{:{}}{}\n", "", 4 * (indent_ + raw_depth_), code), place_);
}

void body_printer::hold(const held_value& value) {
    const node& n = code_[value.id];
    place_ = code_.places[value.id];
    if (value.arms != 0) {
        const std::string name = name_for(value.id);
        hold_as_branch(value, name);
        name_[value.id] = name;
        return;
    }
    const std::string code = computed(value.id).code;
    name_[value.id] = name_for(value.id);
    line(fmt::format("const {} {} = {};", n.type.name(), name_[value.id], code));
}

void body_printer::hold_as_branch(const held_value& value, const std::string& name) {
    const node& n = code_[value.id];
    const auto inputs = code_.operands(value.id);
    const auto arm = [&](unsigned index) {
        ++indent_;
        const std::vector<held_value>& locals = plan_.within[value.arms + index];
        for (const held_value& local : locals)
            hold(local);
        line(fmt::format("{} = {};", name, expression(inputs[1 + index]).code));
        for (const held_value& local : locals)
            name_[local.id].clear();
        --indent_;
    };
    if (n.op == opcode::select) {
        line(fmt::format("{} {};", n.type.name(), name));
        line(fmt::format("if ({}) {{", expression(inputs[0]).code));
        arm(0);
        line("} else {");
        arm(1);
    } else {
        line(fmt::format("bool {} = {};", name, expression(inputs[0]).code));
        line(fmt::format("if ({}{}) {{", operation(n.data) == operation::logical_or ? "!" : "", name));
        arm(0);
    }
    line("}");
}

void body_printer::statement(node_id id) {
    for (const held_value& value : plan_.before[id])
        hold(value);
    const node& n = code_[id];
    const auto inputs = code_.operands(id);
    place_ = code_.places[id];
    if (is_raw(n.op))
        return raw(id);
    if (opens_block(n.op))
        return open_block(id);
    switch (n.op) {
        case opcode::variable: {
            const std::string initial = inputs.empty() ? "" : " = " + expression(inputs[0]).code;
            name_[id] = name_for(id);
            return line(fmt::format("{} {}{};", n.type.name(), name_[id], initial));
        }
        case opcode::private_array:
            name_[id] = name_for(id);
            return line(fmt::format("{} {}[{}];", storage_name(n.type), name_[id], n.data));
        case opcode::store: return store(id);
        case opcode::atomic: {
            const std::string_view name = code_.text(id);
            if (n.type.size() == 8) {
                const bool basic = name == "add" || name == "sub" || name.ends_with("xchg");
                program_.needs.enable(basic ? "cl_khr_int64_base_atomics" : "cl_khr_int64_extended_atomics");
            }
            const std::string address = target(inputs[0]).code;
            if (code_.has_callee(id))
                return effect(
                    id, fmt::format("{}(&{}, {})", code_.callee(id).name, address, list(inputs.subspan(1))));
            const std::string_view prefix = n.type.size() == 8 ? "atom" : "atomic";
            if (n.type != kind::float64)
                return effect(id,
                              fmt::format("{}_{}(&{}, {})", prefix, name, address, list(inputs.subspan(1))));
            const std::string bits =
                pointer_type(code_.operand(code_.target_root(inputs[0]), 0), kind::uint64);
            return effect(id, fmt::format("as_double(atom_xchg(({})&{}, as_ulong({})))", bits, address,
                                          list(inputs.subspan(1))));
        }
        case opcode::effect_call: return effect(id, call(id).code);
        case opcode::barrier:
            return line(n.data != 0 ? "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"
                                    : "barrier(CLK_LOCAL_MEM_FENCE);");
        case opcode::jump: return line(std::array{"break;", "continue;", "return;"}[n.data]);
        case opcode::loop_test:
            if (code_[n.block - 1].op == opcode::loop && !name_[n.block - 1].empty())
                return; // the loop's head holds it
            return line(fmt::format("if (!{}) break;", within(inputs[0], precedence::prefix)));
        case opcode::result: return line(fmt::format("return {};", expression(inputs[0]).code));
        default: return close_block(id);
    }
}

void body_printer::effect(node_id id, const std::string& expression) {
    if (!plan_.used[id])
        return line(expression + ";");
    name_[id] = name_for(id);
    line(fmt::format("const {} {} = {};", code_[id].type.name(), name_[id], expression));
}

void body_printer::store(node_id id) {
    const node_id to = code_.operand(id, 0);
    node_id value = code_.operand(id, 1);
    const node_id root = code_.target_root(to);
    auto op = operation(code_[id].data);
    if (op == operation::none && code_[value].op == opcode::binary && name_[value].empty() &&
        !code_[value].type.is_bool()) {
        const node_id left = code_.operand(value, 0);
        if (code_[to].op == opcode::read && code_[left].op == opcode::read && name_[left].empty() &&
            code_.operand(left, 0) == code_.operand(to, 0)) {
            op = operation(code_[value].data); // v = v + x reads better as v += x
            value = code_.operand(value, 1);
        }
    }
    if (code_[root].op == opcode::load &&
        code_[root].type.lanes() != code_[code_.operand(root, 0)].type.lanes() &&
        (code_[root].flags & flag::aligned) == 0) {
        note_written(code_.operand(root, 0));
        const std::string packet = expression(value).code;
        return line(
            fmt::format("vstore{}({}, 0, &{});", code_[root].type.lanes(), packet, element(root).code));
    }
    const std::string right =
        op == operation::none ? expression(value).code : beside(value, to, precedence::conditional);
    line(fmt::format("{} {}= {};", target(to).code, form_of(op).symbol, right));
}

void body_printer::open_block(node_id id) {
    const node& n = code_[id];
    const auto inputs = code_.operands(id);
    if (n.op == opcode::only_if)
        return;
    if (n.op == opcode::branch) {
        line(fmt::format("if ({}) {{", expression(inputs[0]).code));
    } else if (n.op == opcode::otherwise) {
        line("} else {");
    } else if (n.op == opcode::loop) {
        node_id first = id + 1;
        while (!is_statement(code_[first].op))
            ++first;
        const bool simple = code_[first].op == opcode::loop_test && plan_.before[first].empty();
        name_[id] = simple ? "while" : "";
        line(fmt::format("while ({}) {{", simple ? expression(code_.operand(first, 0)).code : "true"));
    } else {
        const std::string& i = name_[id] = name_for(id);
        const std::string begin = beside(inputs[0], id, precedence::conditional);
        const std::string end = beside(inputs[1], id, precedence::shift);
        const std::string step = beside(inputs[2], id, precedence::conditional);
        const std::string test = n.data == 2 ? fmt::format("{2} > 0 ? {0} < {1} : {0} > {1}", i, end,
                                                           within(inputs[2], precedence::sum))
                                             : fmt::format("{} {} {}", i, n.data != 0 ? '>' : '<', end);
        line(fmt::format("for ({} {} = {}; {}; {}) {{", n.type.name(), i, begin, test,
                         step == "1" ? "++" + i : fmt::format("{} += {}", i, step)));
    }
    ++indent_;
}

void body_printer::close_block(node_id id) {
    const auto opener = node_id(code_[id].data);
    if (code_[opener].op == opcode::only_if)
        return;
    flush_raw(false);
    --indent_;
    if (code_[opener].op == opcode::counted_loop)
        names_.release(name_[opener]);
    place_ = {};
    if (id + 1 == code_.size() || code_[id + 1].op != opcode::otherwise)
        line("}");
}

void body_printer::raw(node_id id) {
    const node& n = code_[id];
    if (raw_line_.empty())
        raw_place_ = place_;
    if (n.op == opcode::raw_text) {
        raw_line_ += code_.text(id);
        if (code_.text(id).find('\n') != std::string_view::npos)
            flush_raw(true);
    } else if (n.op == opcode::raw_type) {
        raw_line_ += n.type.name();
    } else {
        in_hole_ = true;
        first_in_place_ = n.op == opcode::raw_hole ? node_id(n.data) : 0;
        if (n.op == opcode::raw_function) {
            raw_line_ += n.flags == 0 ? program_.function(code_.callee(id)).name : call(id).code;
        } else {
            const node_id value = code_.operand(id, 0);
            const bool assignable = code_.is_target(value) && !plan_.fixed[code_.target_root(value)];
            if (is_array(code_[value].op))
                note_written(value);
            const text hole = assignable ? target(value) : expression(value);
            raw_line_ += hole.level == precedence::postfix ? hole.code : "(" + hole.code + ")";
        }
        in_hole_ = false;
    }
}

/// Streamed lines keep their own indentation; those without any are indented by their braces.
void body_printer::flush_raw(bool whole_lines_only) {
    if (!whole_lines_only && !raw_line_.empty() && raw_line_.back() != '\n')
        raw_line_ += '\n';
    std::size_t start = 0;
    for (std::size_t end = 0; (end = raw_line_.find('\n', start)) != std::string::npos; start = end + 1) {
        const std::string_view code = std::string_view(raw_line_).substr(start, end - start);
        const std::string plain = without_comments(code);
        int depth = indent_ + std::max(0, raw_depth_ - (code.starts_with('}') ? 1 : 0));
        if (code.starts_with(' ') || code.starts_with('\t'))
            depth = indent_;
        if (code.empty() || continues_line_ || code.starts_with('#'))
            depth = 0;
        body.add(fmt::format("{:{}}{}\n", "", 4 * depth, code), raw_place_);
        raw_depth_ = std::max(0, raw_depth_ + int(std::count(plain.begin(), plain.end(), '{') -
                                                  std::count(plain.begin(), plain.end(), '}')));
        continues_line_ = code.ends_with('\\');
        raw_place_ = place_;
    }
    raw_line_.erase(0, start);
}

} // namespace metakern::detail
