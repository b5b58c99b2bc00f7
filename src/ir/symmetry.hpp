#pragma once

#include "ir/tape.hpp"

namespace metakern::detail {

/// Whether a section of two inputs is seen to give the same result when they change places. It knows sums,
/// products, bitwise operators, and the least and greatest of integers, field by field.
bool is_symmetric(const tape& code, node_id section);

} // namespace metakern::detail
