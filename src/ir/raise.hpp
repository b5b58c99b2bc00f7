#pragma once

// Errors with formatted messages.

#include <metakern/detail/record.hpp>
#include <metakern/error.hpp>

#include <fmt/core.h>

#include <string>

namespace metakern::detail {

/// "file:line", or words to the effect that it is unknown.
inline std::string to_string(place where) {
    return where.file == nullptr ? "an unknown place" : fmt::format("{}:{}", where.file, where.line);
}

template <class... Args>
[[noreturn]] void raise(fmt::format_string<Args...> format, Args&&... args) {
    throw error(fmt::format(format, std::forward<Args>(args)...));
}

} // namespace metakern::detail
