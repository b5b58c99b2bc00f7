// Hand-written programs.

#include "builder/includes.hpp"
#include "ir/spelling.hpp"
#include "launch/launcher.hpp"

#include <metakern/program.hpp>

#include <algorithm>
#include <sstream>

namespace metakern {
namespace detail {

struct program_text : counted {
    std::string name, source, options;
    std::vector<std::string> extensions;
    place where;
    std::uint64_t serial = 0;
};

namespace {

/// A parameter as the driver reports it.
struct declared_parameter {
    std::string space, constness, type_name, name;

    [[nodiscard]] std::string text() const {
        return fmt::format("{}{}{}{}{} {}", space, space.empty() ? "" : " ", constness,
                           constness.empty() ? "" : " ", type_name, name);
    }
};

std::shared_ptr<built_program> build_text(const program_text& p, const queue& on,
                                          std::string_view appended = {}) {
    if (!p.extensions.empty() && !on.device().info().has_doubles)
        raise("{} is defined for double, but {} has neither cl_khr_fp64 nor cl_amd_fp64: use float", p.name,
              on.device().name());
    return get_program(*on.state().context,
                       {p.name, p.source + std::string(appended), p.options, {}, p.where, true});
}

std::vector<declared_parameter> parameters_of(const built_program& program, const program_text& p,
                                              const std::string& kernel) {
    std::istringstream lines(program.entry.signatures);
    std::string others;
    for (std::string line, name; std::getline(lines, line);) {
        std::istringstream fields(line);
        std::getline(fields, name, '\t');
        others += fmt::format("{}{}", others.empty() ? "" : ", ", name);
        if (name != kernel)
            continue;
        std::vector<declared_parameter> found;
        for (declared_parameter d;
             std::getline(fields, d.space, '\t') && std::getline(fields, d.constness, '\t') &&
             std::getline(fields, d.type_name, '\t') && std::getline(fields, d.name, '\t');)
            found.push_back(d);
        return found;
    }
    raise("{} has no kernel called \"{}\". It has: {}", p.name, kernel, others.empty() ? "none" : others);
}

/// C that compiles only if the type that the program calls `name` is `given`: a typedef is known to the
/// compiler alone.
std::string type_probe(std::string_view name, type given, std::size_t index) {
    if (given.is_struct())
        return fmt::format("\ntypedef char mk_probe{}[sizeof({}) == {} ? 1 : -1];\n", index, name,
                           given.size());
    return fmt::format("\nextern constant {1} mk_probe{0};\nextern constant {2} mk_probe{0};\n", index, name,
                       storage_name(given));
}

/// Checks the call's arguments against the kernel's parameters, and says how each is passed.
std::vector<printed_parameter> match_arguments(const call_state& call, const program_text& p,
                                               const std::string& kernel,
                                               const std::vector<declared_parameter>& declared) {
    using part = printed_parameter::part;
    const std::vector<binding>& slots = call.trace.bound.slots;
    if (slots.size() != declared.size()) {
        std::string listed;
        for (const declared_parameter& d : declared)
            listed += (listed.empty() ? "" : ", ") + d.text();
        raise("{}({}) takes {} arguments, and was given {}", kernel, listed, declared.size(), slots.size());
    }
    std::vector<printed_parameter> parameters;
    for (const declared_parameter& d : declared) {
        const std::size_t k = parameters.size();
        const binding& given = slots[k];
        const bool is_value = given.is == binding::form::value;
        const bool is_local = given.is == binding::form::local;
        const bool is_const = !is_value && (call.trace.code[given.node].flags & flag::read_only) != 0;
        const auto refuse = [&] {
            raise("argument {} of {} is declared '{}', and was given {}{}: pass exactly that type", k + 1,
                  kernel, d.text(),
                  is_value   ? "a value of type "
                  : is_local ? "local memory of "
                  : is_const ? "a const vector of "
                             : "a vector of ",
                  given.element.name());
        };
        std::string name = d.type_name.substr(0, d.type_name.find_last_not_of("* ") + 1);
        if (name.starts_with("unsigned "))
            name.replace(0, 9, "u");
        if (d.space != (is_value ? "" : is_local ? "local" : "global") || (is_const && d.constness.empty()))
            refuse();
        // A pointer to vectors may be given their scalars.
        const bool as_lanes = !is_value && is_reserved(name) &&
                              name.substr(0, name.find_first_of("123468")) == given.element.name();
        if (name != storage_name(given.element) && name != "void" && !as_lanes) {
            if (is_reserved(name))
                refuse();
            try {
                build_text(p, *call.on, type_probe(name, given.element, k));
            } catch (const build_error&) {
                refuse();
            }
        }
        parameters.push_back({is_value   ? part::value
                              : is_local ? part::local_memory
                                         : part::region,
                              k, given.element.size()});
    }
    return parameters;
}

struct registry {
    std::mutex mutex;
    std::map<std::pair<std::string, std::string_view>, program_kernel> kernels;
};

registry& registered() {
    static auto& table = *new registry;
    return table;
}

} // namespace

void register_kernel(const program_kernel& k, type t) {
    const std::lock_guard lock(registered().mutex);
    registered().kernels.insert_or_assign({k.name(), t.name()}, k);
}

program_kernel registered_kernel(std::string_view name, type t) {
    const std::lock_guard lock(registered().mutex);
    const auto found = registered().kernels.find({std::string(name), t.name()});
    if (found == registered().kernels.end())
        raise("no kernel called \"{}\" is registered for {}: call mk::register_kernel first", name, t.name());
    return found->second;
}

} // namespace detail

using namespace detail;

defines& defines::add(std::string_view name, metakern::type t, const void* value) {
    check_identifier(name, "a macro");
    std::string text = value == nullptr ? std::string(storage_name(t)) : constant_text(t, value);
    if (text.starts_with('-') || text.starts_with('('))
        text = "(" + text + ")";
    macros_ += fmt::format("#define {} {}\n", name, text);
    types_.push_back(t);
    return *this;
}

defines& defines::include_path(std::string_view folder) {
    include_paths_.emplace_back(folder);
    return *this;
}

defines& defines::option(std::string_view flag) {
    const bool is_one_word = std::all_of(
        flag.begin(), flag.end(), [](char c) { return c > ' ' && c != '"' && c != '\'' && c != '\\'; });
    if (!flag.starts_with('-') || !is_one_word || flag.starts_with("-I") || flag.starts_with("-i"))
        raise("\"{}\" is not one compiler option: pass each apart, macros through value() or type(), and "
              "folders through include_path(), which the cache can follow",
              flag);
    options_ += fmt::format(" {}", flag);
    return *this;
}

program::program(std::string_view text, std::string_view file, const defines& macros, place where) {
    static std::atomic<std::uint64_t> next_serial = 1;
    preamble needs;
    for (const type t : macros.types_)
        needs.use(t);
    const auto made = share<program_text>();
    made->name = file.empty() ? "program" : std::filesystem::path(file).stem().string();
    made->source = needs.text() + macros.macros_ + with_includes(text, file, macros.include_paths_, true);
    made->options = "-cl-kernel-arg-info" + macros.options_;
    made->extensions = needs.extensions();
    made->where = where;
    made->serial = next_serial++;
    text_ = shared<const program_text>(made.get());
}

program::program(std::string_view text, const defines& macros, place where)
    : program(text, {}, macros, where) {}

program program::from_file(std::string_view path, const defines& macros, place where) {
    return {read_source_file(path), path, macros, where};
}

std::string program::build(const queue& on) const {
    return build_text(*text_, on)->entry.log;
}

const std::string& program::source() const {
    return text_->source;
}

void program_kernel::bind_memory(const region& memory, type element, bool read_only) {
    // Each argument has its own binding, even where two are the same vector.
    recorder& r = active();
    const node_id id =
        r.add({opcode::buffer, element, r.bound.slots.size(), read_only ? flag::read_only : std::uint8_t{0}});
    r.bound.slots.push_back(
        {binding::form::memory, id, element, memory.buffer, nullptr, memory.offset, memory.count});
}

void program_kernel::launch(const grid& over, function_ref<void()> bind_all) const {
    const scoped_call call(begin_call());
    bind_all();
    call->choose_queue();
    if (over.empty())
        return;
    constexpr std::uint64_t hand_written = 0; // no typed kernel has this serial
    detail::launch(
        *call, {name_, std::array{hand_written, text_->serial}, over, grouping::exact, [&] {
                    std::shared_ptr<built_program> built = build_text(*text_, *call->on);
                    printed_kernel printed;
                    printed.name = name_;
                    printed.source = text_->source;
                    printed.parameters =
                        match_arguments(*call, *text_, name_, parameters_of(*built, *text_, name_));
                    return make_launchable(*call->on->state().context, std::move(built), std::move(printed));
                }});
}

} // namespace metakern
