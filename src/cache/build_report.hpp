#pragma once

#include "cache/programs.hpp"

namespace metakern::detail {

/// The message for a failed build: each error with its line of source and C++ place, then the compiler's log.
std::string build_report(const program_source& source, std::string_view device, int status,
                         std::string_view log);

} // namespace metakern::detail
