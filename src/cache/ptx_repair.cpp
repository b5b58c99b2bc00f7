#include "cache/ptx_repair.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <tuple>
#include <vector>

namespace metakern::detail {
namespace {

/// The mnemonic and operands of a line that holds one unpredicated instruction; else nothing.
std::vector<std::string_view> words_of(std::string_view line) {
    constexpr std::string_view separators = " \t\r\n,;";
    std::vector<std::string_view> words;
    if (std::count(line.begin(), line.end(), ';') != 1)
        return words;
    for (std::size_t at = line.find_first_not_of(separators); at != std::string_view::npos;) {
        const std::size_t end = line.find_first_of(separators, at);
        words.push_back(line.substr(at, end - at));
        at = line.find_first_not_of(separators, end);
    }
    return words;
}

/// A three-way min or max drops the sign of a negated operand, but not that of ~x + 1.
std::optional<std::string> respell_negation(const std::vector<std::string_view>& w) {
    const bool negates =
        (w.size() == 3 && w[0] == "neg.s32") || (w.size() == 4 && w[0] == "mul.lo.s32" && w[3] == "-1");
    const bool subtracts = w.size() == 4 && w[0] == "sub.s32" && w[2] == "0";
    if (!negates && !subtracts)
        return std::nullopt;
    return fmt::format("\tnot.b32 {0}, {1};\n\tadd.s32 {0}, {0}, 1;\n", w[1], w[negates ? 2 : 3]);
}

/// A float that is converted straight to 16 bits can lose its zero extension when it is copied. This goes
/// through 32 bits, and saturates as the instruction does.
std::optional<std::string> respell_narrow_conversion(const std::vector<std::string_view>& w) {
    if (w.size() != 3 || !w[0].starts_with("cvt.r"))
        return std::nullopt;
    for (const auto& [to, least, most] :
         {std::tuple("u8", 0, 255), {"s8", -128, 127}, {"u16", 0, 65535}, {"s16", -32768, 32767}}) {
        const std::string types = fmt::format(".{}.f", to);
        if (const std::size_t at = w[0].find(types); at != std::string_view::npos)
            return fmt::format("\t{{ .reg .s32 wide; {}.s32.f{} wide, {}; max.s32 wide, wide, {}; min.s32 "
                               "wide, wide, {}; cvt.{}.s32 {}, wide; }}\n",
                               w[0].substr(0, at), w[0].substr(at + types.size()), w[2], least, most, to,
                               w[1]);
    }
    return std::nullopt;
}

} // namespace

std::string repair_ptx(std::string_view ptx) {
    std::string repaired;
    while (!ptx.empty()) {
        const std::string_view line = ptx.substr(0, std::min(ptx.find('\n'), ptx.size() - 1) + 1);
        const std::vector<std::string_view> words = words_of(line);
        repaired +=
            respell_negation(words).value_or(respell_narrow_conversion(words).value_or(std::string(line)));
        ptx.remove_prefix(line.size());
    }
    return repaired;
}

} // namespace metakern::detail
