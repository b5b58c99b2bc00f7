#pragma once

// A stream's text and holes as the tokens of OpenCL C.

#include "ir/tape.hpp"

namespace metakern::detail {

struct token {
    enum class form : std::uint8_t { word, symbol, number, type, hole, end };
    form is;
    std::string_view text = {}; ///< of a word, symbol or type
    type of = {};               ///< of a number or type
    std::uint64_t bits = 0;     ///< of a number
    node_id hole = 0;
    place where = {};
};

class token_list {
public:
    /// Reads the first `count` nodes.
    token_list(const tape& code, node_id count);
    token_list(const token_list&) = delete;
    token_list& operator=(const token_list&) = delete;

    /// Closed by form::end. Empty if there is a typed statement, a directive, a string or an unusual number.
    std::vector<token> tokens;

private:
    bool read(const tape& code, node_id count);

    std::string text_;
};

/// The scalar type that one word names; else no type.
type scalar_named(std::string_view word);

/// Whether a variable of this name could hide neither a macro nor a built-in.
bool is_plain_name(std::string_view name);

} // namespace metakern::detail
