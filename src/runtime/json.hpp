#pragma once

#include <fmt/core.h>

#include <string>

namespace metakern::detail {

/// `text` as a JSON string, quotes included.
inline std::string json_string(std::string_view text) {
    std::string quoted = "\"";
    for (const char c : text) {
        if (c == '"' || c == '\\')
            quoted += '\\';
        quoted += c >= 0 && c < ' ' ? fmt::format("\\u{:04x}", int(c)) : std::string(1, c);
    }
    return quoted + '"';
}

} // namespace metakern::detail
