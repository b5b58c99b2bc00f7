#pragma once

// The printer's parts: a program holds functions, each printed by a body_printer.

#include "ir/operator_forms.hpp"
#include "ir/plan.hpp"
#include "ir/printer.hpp"
#include "ir/spelling.hpp"

#include <map>
#include <set>

namespace metakern::detail {

/// Lines of source, each with its C++ place.
struct listing {
    std::string text;
    std::vector<place> places;

    /// Adds whole lines.
    void add(std::string_view lines, place where = {});
    void add(const listing& other);
};

struct printed_function {
    std::string name;
    std::vector<printed_parameter> parameters; ///< `slot` counts a call's operands
};

class program_printer {
public:
    program_printer(const tape& code, const print_options& given);
    printed_kernel print(const tape& code);
    /// Prints the function, unless it or an equal one has been.
    const printed_function& function(const function_definition& definition);
    /// The name by which to call a built-in. Where the target's own is faulty, it adds a stand-in.
    std::string builtin(std::string_view name, type result);
    /// Adds the bounds-checking function, and returns the number of a new site.
    std::size_t check_site(place where);

    const print_options& options;
    preamble needs;
    name_pool names; ///< what every function of the program must avoid
    std::size_t local_bytes = 0;

private:
    void survey(const tape& code);
    void survey(const function_definition& definition, bool called_by_name);
    void survey_text(std::string_view text, bool may_define_names);

    listing functions_;
    std::map<const function_definition*, printed_function> printed_;
    std::map<std::string, std::string> name_by_text_;
    std::map<std::string, std::string> text_by_name_;
    std::set<const function_definition*> surveyed_, called_by_name_;

    std::vector<place> check_places_;
};

/// Prints the parameters and statements of one kernel or function.
class body_printer {
public:
    /// `definition` is null for the kernel.
    body_printer(program_printer& program, const tape& code, const function_definition* definition,
                 bool check_bounds);

    listing body;
    std::vector<printed_parameter> parameters;
    std::vector<std::string> declarations; ///< of the parameters

private:
    struct text {
        std::string code;
        precedence level = precedence::postfix;
    };

    // print_statements.cpp
    void name_parameters();
    void declare_parameters();
    void declare_array(node_id id, listing& prologue);
    void statement(node_id id);
    void open_block(node_id id);
    void close_block(node_id id);
    void store(node_id id);
    void effect(node_id id, const std::string& expression);
    void hold(const held_value& value);
    void hold_as_branch(const held_value& value, const std::string& name);
    void raw(node_id id);
    void flush_raw(bool whole_lines_only);
    void line(const std::string& code);
    std::string name_for(node_id id);

    // print_expressions.cpp
    text expression(node_id id);
    text computed(node_id id);
    text target(node_id id);
    text element(node_id load);
    text operation_text(node_id id);
    text conversion(node_id id);
    text choice(node_id id);
    text composition(node_id id);
    text part_of(node_id id, const text& whole);
    text call(node_id id);
    [[nodiscard]] text work_item(node_id id) const;
    text as_mask(node_id id, const text& comparison);
    std::string within(node_id id, precedence loosest);
    std::string beside(node_id id, node_id other, precedence loosest);
    std::string list(std::span<const node_id> ids);
    std::string size_of(node_id array);
    std::string bounds_test(const std::string& index, const std::string& size, node_id at);
    std::string pointer_type(node_id array, type element);
    void note_written(node_id array);

    program_printer& program_;
    const tape& code_;
    const function_definition* definition_;
    bool check_bounds_;
    plan plan_;
    name_pool names_;
    std::vector<std::string> name_; ///< by node, while it is in scope
    std::vector<node_id> parameter_nodes_;
    std::map<node_id, std::string> size_names_;
    std::set<node_id> written_;
    bool uses_fault_ = false;
    bool in_hole_ = false;
    node_id first_in_place_ = 0;
    unsigned nesting_ = 0;
    int indent_ = 1;
    place place_;
    std::string raw_line_;
    place raw_place_;
    int raw_depth_ = 0;
    bool continues_line_ = false;
};

inline constexpr std::string_view fault_name = "mk_fault";

} // namespace metakern::detail
