#pragma once

#include <fmt/core.h>

#include <string>

namespace metakern::detail {

/// The length of the valid UTF-8 sequence that starts `text`; 0 if there is none.
inline std::size_t utf8_length(std::string_view text) {
    const auto byte = [&](std::size_t k) {
        return k < text.size() ? unsigned(static_cast<unsigned char>(text[k])) : 0U;
    };
    const unsigned first = byte(0);
    const std::size_t length = first < 0x80   ? 1
                               : first < 0xC2 ? 0
                               : first < 0xE0 ? 2
                               : first < 0xF0 ? 3
                               : first < 0xF5 ? 4
                                              : 0;
    for (std::size_t k = 1; k < length; ++k) {
        const unsigned low = k == 1 && first == 0xE0 ? 0xA0 : k == 1 && first == 0xF0 ? 0x90 : 0x80;
        const unsigned high = k == 1 && first == 0xED ? 0x9F : k == 1 && first == 0xF4 ? 0x8F : 0xBF;
        if (byte(k) < low || byte(k) > high)
            return 0;
    }
    return length;
}

/// `text` as a JSON string, quotes included. A byte that is not UTF-8, as in an old file name, is read as
/// Latin-1.
inline std::string json_string(std::string_view text) {
    std::string quoted = "\"";
    for (std::size_t length = 0; !text.empty(); text.remove_prefix(length == 0 ? 1 : length)) {
        const auto first = static_cast<unsigned char>(text[0]);
        length = utf8_length(text);
        if (length == 0 || first < ' ' || first == '"' || first == '\\')
            quoted += fmt::format("\\u{:04x}", first);
        else
            quoted += text.substr(0, length);
    }
    return quoted + '"';
}

} // namespace metakern::detail
