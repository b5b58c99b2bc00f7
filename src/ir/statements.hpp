#pragma once

#include "ir/recorder.hpp"

namespace metakern::detail {

/// Records `body` for targets that have the feature, and `otherwise` for the rest.
void by_feature(unsigned wanted, function_ref<void()> body, function_ref<void()> otherwise);

/// A local array with one element for each work-item of the group.
handle group_scratch(type element);

} // namespace metakern::detail
