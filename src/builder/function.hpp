#pragma once

#include "ir/recorder.hpp"

#include <metakern/function.hpp>

namespace metakern::detail {

/// Fills in a definition's signature, and gives it a serial number.
void describe_function(function_definition& made, std::string_view name, type result,
                       std::span<const parameter> parameters, place where);
shared<function_definition> new_function(std::string_view name, type result,
                                         std::span<const parameter> parameters, place where);

/// Runs `body` on a fresh recorder, and fills in the definition's tape and what follows from it.
void trace_into(function_definition& definition, trace_kind kind, parameter_names names, bool literals,
                traced_body body);

/// A call with operands of the right types. What the function has captured is bound here too.
node_id record_call(recorder& r, const function_handle& callee, std::span<const node_id> inputs);

} // namespace metakern::detail
