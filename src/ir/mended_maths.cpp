#include "ir/mended_maths.hpp"

#include <fmt/format.h>

namespace metakern::detail {
namespace {

/// If one angle is 2^23 or more, PoCL reduces all by a method that is wrong for small ones.
std::string apart_from_large_angles(std::string_view builtin, const std::string& name, type t) {
    return fmt::format(R"({0} {1}({0} x) {{
    const {3} large = fabs(x) >= 0x1p23f;
    const {0} y = {2}(large ? 0.0f : x);
    return any(large) ? (large ? {2}(x) : y) : y;
}}

)",
                       t.name(), name, builtin, type(kind::int32, t.lanes()).name());
}

/// With AVX-512, a zero, infinity or NaN among eight doubles gives PoCL 3.1 and 5 wrong powers, and endless
/// remainders.
std::string in_fours(std::string_view builtin, const std::string& name, type t, kind second) {
    std::string parts;
    for (unsigned k = 0; k < t.lanes(); k += 4)
        parts += fmt::format("{0}{1}(x.s{2:x}{3:x}{4:x}{5:x}, y.s{2:x}{3:x}{4:x}{5:x})",
                             k == 0 ? "" : ",\n        ", builtin, k, k + 1, k + 2, k + 3);
    return fmt::format("{0} {1}({0} x, {2} y) {{\n    return ({0})(\n        {3});\n}}\n\n", t.name(), name,
                       type(second, t.lanes()).name(), parts);
}

} // namespace

std::optional<mended_function> mended_for_pocl(std::string_view builtin, type t) {
    const std::string name = fmt::format("mk_{}_{}", builtin, t.name());
    if (t.lane() == kind::float32 && t.is_vector() &&
        (builtin == "sin" || builtin == "cos" || builtin == "tan"))
        return {{name, apart_from_large_angles(builtin, name, t)}};
    const bool takes_int = builtin == "pown" || builtin == "rootn";
    if (t.lane() == kind::float64 && t.lanes() > 4 &&
        (takes_int || builtin == "pow" || builtin == "powr" || builtin == "fmod" || builtin == "remainder"))
        return {{name, in_fours(builtin, name, t, takes_int ? kind::int32 : kind::float64)}};
    return std::nullopt;
}

} // namespace metakern::detail
