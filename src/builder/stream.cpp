// Records streamed text and holes.

#include "builder/function.hpp"
#include "builder/includes.hpp"
#include "ir/spelling.hpp"

#include <metakern/meta_kernel.hpp>

namespace metakern {
namespace {

using namespace detail;

stream_state& state_of(recorder& r) {
    if (!r.stream)
        r.stream = std::make_unique<stream_state>();
    return *r.stream;
}

void add_text(recorder& r, std::string_view code) {
    if (!code.empty())
        r.add({opcode::raw_text, {}, 0, 0, code});
}

void add_hole(recorder& r, node_id value) {
    r.add({opcode::raw_hole, {}, state_of(r).first_in_place}, {value});
}

/// The length of the assignment operator that `code` starts with; 0 if there is none.
std::size_t assignment_length(std::string_view code) {
    for (const std::string_view symbol :
         {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="}) {
        if (code.starts_with(symbol) && !code.starts_with("=="))
            return symbol.size();
    }
    return 0;
}

/// If `code` assigns to the hole before it, turns that hole into the start of a call to its setter.
std::string_view open_store(recorder& r, std::string_view code) {
    stream_state& state = state_of(r);
    const std::size_t start = code.find_first_not_of(" \t\n");
    if (start == std::string_view::npos)
        return {};
    const stream_state::assignable hole = *std::exchange(state.last_hole, std::nullopt);
    const std::size_t length = assignment_length(code.substr(start));
    if (length == 0)
        return code;
    r.rewind(r.code.size() - 1);
    r.add({opcode::raw_function, {}, hole.setter, flag::open_call}, hole.operands);
    if (length > 1) {
        add_text(r, " ");
        add_hole(r, hole.value);
        add_text(r, fmt::format(" {} (", code.substr(start, length - 1)));
    }
    state.open_stores.push_back({0, length > 1 ? "))" : ")"});
    return code.substr(start + length);
}

/// Adds `code`, closing each setter's call where its expression ends.
void add_closing_stores(recorder& r, std::string_view code) {
    std::vector<stream_state::open_store>& open = state_of(r).open_stores;
    const std::string plain = without_comments(code);
    std::size_t written = 0;
    for (std::size_t i = 0; i < plain.size() && !open.empty(); ++i) {
        const bool closes = plain[i] == ')' || plain[i] == ']' || plain[i] == '}';
        for (; !open.empty() && open.back().depth == 0 && (closes || plain[i] == ';' || plain[i] == ',');
             open.pop_back()) {
            add_text(r, code.substr(written, i - written));
            add_text(r, open.back().closing);
            written = i;
        }
        if (!open.empty())
            open.back().depth += closes ? -1 : plain[i] == '(' || plain[i] == '[' || plain[i] == '{' ? 1 : 0;
    }
    add_text(r, code.substr(written));
}

/// Whether a setter only stores its value, untouched, to the element that the hole already names.
bool is_plain_store(const tape& setter) {
    const node_id last = setter.size() - 1;
    for (node_id id = 0; id < last; ++id) {
        if (is_statement(setter[id].op))
            return false;
    }
    return setter[last].op == opcode::store && setter[setter.operand(last, 1)].op == opcode::input;
}

recorder& begin_piece(recorder& r, place where) {
    r.at(where);
    state_of(r).last_hole.reset();
    return r;
}

} // namespace

void source_stream::focus() const {
    if (target_ == nullptr)
        throw error("this meta_kernel was moved from");
    focus_stream(*target_);
}

void source_stream::text(std::string_view code, place where) {
    recorder& r = *target_;
    r.at(where);
    std::string pasted;
    if (code.find('#') != std::string_view::npos && code.find("include") != std::string_view::npos)
        code = pasted = with_includes(code, {}, {}, false);
    if (state_of(r).last_hole && r.code[r.code.size() - 1].op == opcode::raw_hole)
        code = open_store(r, code);
    if (state_of(r).open_stores.empty())
        add_text(r, code);
    else
        add_closing_stores(r, code);
}

void source_stream::type_name(type t, place where) {
    begin_piece(*target_, where).add({opcode::raw_type, t});
}

void source_stream::function_name(const function_handle& callee, place where) {
    recorder& r = begin_piece(*target_, where);
    r.add({opcode::raw_function, {}, r.add_function(callee)});
}

void source_stream::hole(const detail::operand& value, place where) {
    const node_id x = target_->take(value);
    add_hole(begin_piece(*target_, where), x);
}

void source_stream::assignable_hole(const handle& value, const position& index, storer store, place where) {
    recorder& r = *target_;
    const node_id x = r.take(value);
    const auto setter =
        new_function("set_element", {}, std::array{parameter{kind::uint64}, parameter{r.type_of(x)}}, where);
    setter->value_last = true;
    trace_into(*setter, trace_kind::function, {"i", "value"}, false,
               [&](std::span<const handle> in) { return store(position(in[0]), in[1]), handle{}; });
    if (r.code.is_target(x) && is_plain_store(setter->body)) {
        // The text may write, so the array that the load bound cannot stay read-only.
        r.code.nodes[r.code.operand(r.code.target_root(x), 0)].flags &= std::uint8_t(~flag::read_only);
        return hole(value, where);
    }
    const node_id i = r.take(index.metakern_node);
    std::vector<node_id> inputs{i, i}; // the text supplies the value
    for (const node_id captured : r.adopt(setter->body, setter->captured))
        inputs.push_back(captured);
    hole(value, where);
    state_of(r).last_hole = {x, r.add_function(function_handle(setter.get())), std::move(inputs)};
}

raw::raw() : source_stream(&active()) {
    if (target_->kind() != trace_kind::stream)
        state_of(*target_).first_in_place = target_->code.size();
}

} // namespace metakern
