#pragma once

#include "skeletons/sort_pass.hpp"

namespace metakern::skeleton {

/// What is left of two sorted runs: the left one's begin and end, then the right one's.
using run_parts = std::array<any, 4>;

/// Merges `parts` into [first, last), all in this work-item. Any comparator gives a permutation.
void merge_serially(sort_pass& p, const run_parts& parts, const position& first, const position& last);

} // namespace metakern::skeleton
