#pragma once

#include "ir/recorder.hpp"

namespace metakern::detail {

/// Throws inside an algorithm's lambda or a device function, which have no work-items of their own.
void require_kernel_body(const recorder& r, std::string_view what, bool functions_may);

/// Records `body` for targets that have the feature, and `otherwise` for the rest.
void by_feature(unsigned wanted, function_ref<void()> body, function_ref<void()> otherwise);

/// A local array with one element for each work-item of the group.
handle group_scratch(type element);

} // namespace metakern::detail
