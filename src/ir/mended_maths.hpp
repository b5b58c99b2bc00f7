#pragma once

// Stand-ins for the vector functions of PoCL in which one lane spoils another.

#include <metakern/types.hpp>

#include <optional>
#include <string>

namespace metakern::detail {

struct mended_function {
    std::string name, source;
};

/// Nothing if PoCL's own function of this result type is sound.
std::optional<mended_function> mended_for_pocl(std::string_view builtin, type t);

} // namespace metakern::detail
