// Assembles a program: extensions, structs, functions and the kernel.

#include "ir/mended_maths.hpp"
#include "ir/print_state.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace metakern::detail {
namespace {

constexpr std::size_t line_width = 100;

/// NVIDIA's fault record lies across the bus, where an atomic for every bad index would take minutes.
std::string bounds_check_source(unsigned features) {
    return fmt::format(R"(bool mk_in_bounds(ulong index, ulong size, uint site, global uint* fault) {{
    if (index >= size && {}atomic_cmpxchg(fault, 0, site + 1) == 0) {{
        ((global ulong*)fault)[1] = index;
        ((global ulong*)fault)[2] = size;
    }}
    return index < size;
}}

)",
                       (features & feature::ptx) != 0 ? "*(volatile global uint*)fault == 0 && " : "");
}

/// `head(parameters) {`, wrapped where it is long.
std::string signature_text(const std::string& head, const std::vector<std::string>& parameters) {
    std::string text = head + "(";
    std::size_t column = text.size();
    for (std::size_t k = 0; k < parameters.size(); ++k) {
        if (k > 0) {
            const bool wraps = column + parameters[k].size() + 4 > line_width;
            text += wraps ? ",\n" + std::string(head.size() + 1, ' ') : ", ";
            column = wraps ? head.size() + 1 : column + 2;
        }
        text += parameters[k];
        column += parameters[k].size();
    }
    return text + (parameters.empty() ? "void) {\n" : ") {\n");
}

} // namespace

void listing::add(std::string_view lines, place where) {
    text += lines;
    places.insert(places.end(), std::size_t(std::count(lines.begin(), lines.end(), '\n')), where);
}

void listing::add(const listing& other) {
    text += other.text;
    places.insert(places.end(), other.places.begin(), other.places.end());
}

program_printer::program_printer(const tape& code, const print_options& given) : options(given) {
    names.reserve(fault_name);
    survey(code);
}

void program_printer::survey_text(std::string_view text, bool may_define_names) {
    for (const std::string_view word : identifiers_in(text)) {
        if (may_define_names)
            names.reserve(word);
        if (word.starts_with("double") && is_reserved(word))
            needs.use(kind::float64);
    }
}

void program_printer::survey(const tape& code) {
    std::string streamed;
    for (node_id id = 0; id < code.size(); ++id) {
        const node& n = code[id];
        if (n.op == opcode::raw_text)
            streamed += code.text(id);
        else if (is_statement(n.op))
            streamed += ' ';
        const bool exact =
            (n.op == opcode::argument || n.op == opcode::buffer) && (n.flags & flag::exact_name) != 0;
        if (n.op == opcode::symbol || exact)
            names.reserve(code.text(id));
        if (n.type.is_struct())
            names.reserve(n.type.name());
        if (code.has_callee(id))
            survey(code.callee(id), n.op == opcode::raw_function && n.flags == 0);
    }
    survey_text(streamed, true);
}

void program_printer::survey(const function_definition& definition, bool called_by_name) {
    if (called_by_name)
        called_by_name_.insert(&definition);
    if (called_by_name || !definition.source.empty())
        names.reserve(definition.name);
    if (!surveyed_.insert(&definition).second)
        return;
    survey_text(definition.source, !definition.name.starts_with("mk_"));
    survey(definition.body);
    for (const auto& use : definition.uses)
        survey(*use, true);
}

const printed_function& program_printer::function(const function_definition& definition) {
    if (const auto found = printed_.find(&definition); found != printed_.end())
        return found->second;
    for (const auto& use : definition.uses)
        function(*use);
    needs.use(definition.result);
    for (const parameter& p : definition.parameters)
        needs.use(p.element);
    printed_function result{definition.name, {}};
    const bool keeps_name = !definition.source.empty() || called_by_name_.contains(&definition);
    listing code;
    std::vector<std::string> declarations;
    if (definition.source.empty()) {
        // Text that calls a function by name cannot pass the sizes that checks need.
        body_printer printer(*this, definition.body, &definition, options.check_bounds && !keeps_name);
        if (keeps_name && printer.parameters.size() != definition.parameters.size())
            raise("text cannot call the function {} of {}, since it uses a span's size or a captured vector: "
                  "call it as a typed value",
                  definition.name, to_string(definition.where));
        result.parameters = std::move(printer.parameters);
        declarations = std::move(printer.declarations);
        code = std::move(printer.body);
    } else {
        for (std::size_t k = 0; k < definition.parameters.size(); ++k)
            result.parameters.push_back({definition.parameters[k].is_array ? printed_parameter::part::pointer
                                                                           : printed_parameter::part::value,
                                         k, 0});
        code.add(definition.source, definition.where);
    }
    const std::string identity = fmt::format("{} {} {}\n{}", definition.result.name(), definition.name,
                                             fmt::join(declarations, ","), code.text);
    const auto [known, is_new] = name_by_text_.try_emplace(identity);
    if (is_new) {
        known->second = keeps_name ? definition.name : names.take(definition.name);
        if (!text_by_name_.emplace(known->second, identity).second)
            raise("one kernel uses two different functions called {}: rename the one at {}", definition.name,
                  to_string(definition.where));
        if (definition.source.empty())
            functions_.add(
                signature_text(fmt::format("{} {}", definition.result.name(), known->second), declarations),
                definition.where);
        functions_.add(code);
        functions_.add(definition.source.empty() ? "}\n\n" : "\n");
    }
    result.name = known->second;
    return printed_[&definition] = std::move(result);
}

std::string program_printer::builtin(std::string_view name, type result) {
    const auto mended =
        (options.features & feature::pocl) != 0 ? mended_for_pocl(name, result) : std::nullopt;
    if (!mended)
        return std::string(name);
    if (text_by_name_.emplace(mended->name, mended->source).second)
        functions_.add(mended->source);
    return mended->name;
}

std::size_t program_printer::check_site(place where) {
    if (check_places_.empty())
        functions_.add(bounds_check_source(options.features));
    check_places_.push_back(where);
    return check_places_.size() - 1;
}

printed_kernel program_printer::print(const tape& code) {
    body_printer kernel(*this, code, nullptr, options.check_bounds);
    // A variable may share the kernel's name, but a function, type or built-in may not.
    std::string name(options.name);
    const auto names_struct = [&](type t) { return t.name() == name; };
    while (is_reserved(name) || text_by_name_.contains(name) ||
           std::any_of(needs.structs().begin(), needs.structs().end(), names_struct))
        name += "_kernel";
    listing whole;
    whole.add(needs.text());
    whole.add(functions_);
    if (options.fixed_group != 0)
        whole.add(fmt::format("__attribute__((reqd_work_group_size({}, 1, 1)))\n", options.fixed_group));
    whole.add(signature_text("kernel void " + name, kernel.declarations));
    whole.add(kernel.body);
    whole.add("}\n");
    return {name,
            std::move(whole.text),
            std::move(kernel.parameters),
            needs.extensions(),
            std::move(whole.places),
            std::move(check_places_),
            local_bytes};
}

printed_kernel print_kernel(const tape& code, const print_options& options) {
    return program_printer(code, options).print(code);
}

std::string printed_kernel::annotated() const {
    std::string text;
    std::string last;
    std::size_t start = 0;
    for (const place where : line_places) {
        const std::size_t end = source.find('\n', start);
        const std::string_view line = std::string_view(source).substr(start, end - start);
        text += line;
        if (where.file != nullptr && to_string(where) != last && !line.ends_with('\\')) {
            last = to_string(where);
            text += " // " + last;
        }
        text += '\n';
        start = end + 1;
    }
    return line_places.empty() ? source : text;
}

} // namespace metakern::detail
