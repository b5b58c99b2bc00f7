#include "ir/tokens.hpp"

#include "ir/spelling.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>

namespace metakern::detail {
namespace {

/// Stands in the text for a hole or a type.
constexpr char mark = '@';

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

template <class T, class... Base>
std::optional<T> parse(std::string_view digits, Base... base) {
    T value{};
    const auto [end, problem] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base...);
    return problem == std::errc() && end == digits.data() + digits.size() ? std::optional(value)
                                                                          : std::nullopt;
}

std::optional<token> real_number(std::string_view text) {
    if (text.ends_with('f') || text.ends_with('F')) {
        if (const auto value = parse<float>(text.substr(0, text.size() - 1)))
            return token{token::form::number, {}, kind::float32, std::bit_cast<std::uint32_t>(*value)};
    } else if (const auto value = parse<double>(text)) {
        return token{token::form::number, {}, kind::float64, std::bit_cast<std::uint64_t>(*value)};
    }
    return std::nullopt;
}

/// An integer has the first type that holds it, of those that its suffix and base allow.
std::optional<token> number(std::string_view text) {
    const bool is_hex = text.starts_with("0x");
    if (!is_hex && text.find_first_of(".eE") != std::string_view::npos)
        return real_number(text);
    const auto strip = [&](char lower, char upper) {
        return (text.ends_with(lower) || text.ends_with(upper)) && (text.remove_suffix(1), true);
    };
    const bool is_long = strip('l', 'L');
    const bool is_unsigned = strip('u', 'U');
    const auto value = parse<std::uint64_t>(text.substr(is_hex ? 2 : 0), is_hex ? 16 : 10);
    if (!value || (!is_hex && text.size() > 1 && text[0] == '0'))
        return std::nullopt;
    for (const type t : {kind::int32, kind::uint32, kind::int64, kind::uint64}) {
        const bool allowed =
            (t.is_signed_integer() ? !is_unsigned : is_unsigned || is_hex) && (!is_long || t.size() == 8);
        if (allowed && std::size_t(std::bit_width(*value)) + (t.is_signed_integer() ? 1 : 0) <= 8 * t.size())
            return token{token::form::number, {}, t, *value};
    }
    return std::nullopt;
}

/// The length of the token that `rest` starts with.
std::size_t token_length(std::string_view rest) {
    const bool is_number = is_digit(rest[0]) || (rest.size() > 1 && rest[0] == '.' && is_digit(rest[1]));
    std::size_t length = 0;
    const auto continues_number = [&](char c) {
        return c == '.' || ((c == '+' || c == '-') && (rest[length - 1] == 'e' || rest[length - 1] == 'E'));
    };
    while (length < rest.size() &&
           (is_word_char(rest[length]) || (is_number && continues_number(rest[length]))))
        ++length;
    if (length != 0)
        return length;
    const std::string_view doubling = "<>&|+-";
    length =
        rest.size() > 1 && rest[1] == rest[0] && doubling.find(rest[0]) != std::string_view::npos ? 2 : 1;
    const bool takes_equals = std::string_view("<>&|+-*/%^=!").find(rest[0]) != std::string_view::npos;
    return takes_equals && rest.substr(length).starts_with('=') ? length + 1 : length;
}

} // namespace

token_list::token_list(const tape& code, node_id count) {
    if (!read(code, count))
        tokens.clear();
}

bool token_list::read(const tape& code, node_id count) {
    std::vector<node_id> sources; // of each character
    for (node_id id = 0; id < count; ++id) {
        const opcode op = code[id].op;
        if (op == opcode::raw_text)
            text_ += code.text(id);
        else if (op == opcode::raw_hole || op == opcode::raw_type)
            text_ += mark;
        else if (is_statement(op))
            return false;
        sources.resize(text_.size(), id);
    }
    std::ranges::replace(text_, '\r', '\n');
    // Either can carry a comment on to the next line.
    if (text_.find('\\') != std::string::npos || text_.find("??") != std::string::npos)
        return false;
    // A comment that is never closed swallows the "*/" too.
    text_ = without_comments(text_ + "\n*/");
    if (!text_.ends_with("*/"))
        return false;
    text_.resize(sources.size());
    for (std::size_t at = 0; (at = text_.find_first_not_of(" \t\n", at)) != std::string::npos;) {
        const std::string_view text =
            std::string_view(text_).substr(at, token_length(std::string_view(text_).substr(at)));
        const node_id source = sources[at];
        std::optional<token> found;
        if (code[source].op == opcode::raw_hole)
            found = {token::form::hole, {}, {}, 0, code.operand(source, 0)};
        else if (const type t = code[source].op == opcode::raw_type ? code[source].type : scalar_named(text);
                 !t.is_none())
            found = {token::form::type, text, t};
        else if (is_digit(text[0]) || (text[0] == '.' && text.size() > 1))
            found = number(text);
        else
            found = {is_word_char(text[0]) ? token::form::word : token::form::symbol, text};
        // A name that a hole or a type prints would run on into a word beside it.
        const auto is_part_of_word = [&](char c) { return c == mark || is_word_char(c); };
        if (!found || (at != 0 && is_part_of_word(text_[at - 1]) && is_part_of_word(text[0])))
            return false;
        found->where = code.places[source];
        if (found->is == token::form::type && found->of.is_signed_integer() && !found->of.is_vector() &&
            !tokens.empty() && tokens.back().text == "unsigned")
            tokens.back() = {token::form::type, {}, integer_type(found->of.size(), false)};
        else
            tokens.push_back(*found);
        at += text.size();
    }
    tokens.push_back({token::form::end});
    return true;
}

type scalar_named(std::string_view word) {
    if (word == "size_t" || word == "unsigned")
        return word == "size_t" ? kind::uint64 : kind::uint32;
    for (auto k = unsigned(kind::boolean); k <= unsigned(kind::float64); ++k) {
        if (type(kind(k)).name() == word)
            return kind(k);
    }
    return {};
}

bool is_plain_name(std::string_view name) {
    const bool like_macro =
        name.size() > 2 && std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
    return !like_macro && !name.starts_with('_') && !name.starts_with("cl_") && !is_reserved(name);
}

} // namespace metakern::detail
