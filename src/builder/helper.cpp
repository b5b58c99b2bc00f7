#include "builder/helper.hpp"

#include "builder/function.hpp"

namespace metakern::detail {

node_id call_helper(recorder& r, const std::string& name, type result, effect has, const std::string& source,
                    std::initializer_list<node_id> inputs) {
    auto helper = new_function(name, result, {}, {});
    for (const node_id x : inputs)
        helper->parameters.push_back(
            {r.type_of(x), is_array(r.code[x].op), r.code.space_of(x), has == effect::none});
    helper->source = source;
    helper->has_effects = has == effect::some;
    return record_call(r, function_handle(helper.get()), inputs);
}

void statement_helper(const std::string& name, std::string_view body) {
    call_helper(active(), name, {}, effect::some, fmt::format("void {}(void) {{\n{}\n}}\n", name, body), {});
}

} // namespace metakern::detail
