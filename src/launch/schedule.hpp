#pragma once

#include "runtime/state.hpp"

#include <metakern/skeleton.hpp>

namespace metakern::detail {

skeleton::schedule schedule_for(const device_state& on);

} // namespace metakern::detail
