#pragma once

// Functions of OpenCL C text that the library adds to a kernel, for what a vendor needs spelled its own way.

#include "ir/recorder.hpp"

namespace metakern::detail {

enum class effect : bool { none, some };

/// Calls a helper whose parameters are those of the operands.
node_id call_helper(recorder& r, const std::string& name, type result, effect has, const std::string& source,
                    std::initializer_list<node_id> inputs);
/// Calls a helper that takes and returns nothing.
void statement_helper(const std::string& name, std::string_view body);

} // namespace metakern::detail
