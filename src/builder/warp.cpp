// Calls among the lanes of a warp, in inline PTX.

#include "builder/helper.hpp"

#include <metakern/convert.hpp>
#include <metakern/skeleton.hpp>

namespace metakern {
namespace detail {
namespace {

val<std::uint32_t> warp_instruction(std::string_view name, std::string_view instruction,
                                    const val<std::uint32_t>& a, const val<std::uint32_t>& b) {
    recorder& r = active();
    const std::string source = fmt::format(R"(uint {}(uint x, uint y) {{
    uint result;
    __asm__ volatile("{}" : "=r"(result) : "r"(x), "r"(y));
    return result;
}}
)",
                                           name, instruction);
    return val<std::uint32_t>(r.wrap(call_helper(r, std::string(name), kind::uint32, effect::some, source,
                                                 {r.take(a.metakern_node), r.take(b.metakern_node)})));
}

/// Moves a value of any type between lanes, a word at a time.
skeleton::any shuffle_words(std::string_view name, std::string_view instruction, const skeleton::any& x,
                            const val<std::uint32_t>& y) {
    const type t = metakern::type_of(x);
    if (t.is_struct() || t.is_vector()) {
        skeleton::leaves parts;
        for (unsigned k = 0; k < (t.is_struct() ? t.fields().size() : t.lanes()); ++k)
            parts.push_back(shuffle_words(name, instruction, skeleton::any(member(x.metakern_node, k)), y));
        std::vector<operand> inputs;
        for (const skeleton::any& part : parts)
            inputs.emplace_back(part.metakern_node);
        return skeleton::any(compose(t, inputs));
    }
    if (t.size() < 4)
        return cast(t, warp_instruction(name, instruction, x, y));
    if (t.size() == 4)
        return bit_cast(t, warp_instruction(name, instruction, bit_cast(kind::uint32, x), y));
    const val<std::uint64_t> bits = bit_cast(kind::uint64, x);
    const val<std::uint64_t> low = warp_instruction(name, instruction, bits, y);
    const val<std::uint64_t> high = warp_instruction(name, instruction, bits >> literal(32), y);
    return bit_cast(t, high << literal(32) | low);
}

} // namespace
} // namespace detail

namespace skeleton {

any warp::shuffle(const any& x, const val<std::uint32_t>& lane) {
    return detail::shuffle_words("mk_shuffle", "shfl.sync.idx.b32 %0, %1, %2, 31, -1;", x, lane);
}

any warp::shuffle_up(const any& x, const val<std::uint32_t>& delta) {
    return detail::shuffle_words("mk_shuffle_up", "shfl.sync.up.b32 %0, %1, %2, 0, -1;", x, delta);
}

any warp::shuffle_down(const any& x, const val<std::uint32_t>& delta) {
    return detail::shuffle_words("mk_shuffle_down", "shfl.sync.down.b32 %0, %1, %2, 31, -1;", x, delta);
}

val<std::uint32_t> warp::ballot(const val<bool>& vote) {
    return detail::warp_instruction("mk_ballot",
                                    "{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }",
                                    vote, literal(~0U));
}

val<std::uint32_t> warp::match(const val<std::uint32_t>& digit) {
    // Eight votes are faster than the match instruction.
    std::string votes = "{ .reg .pred p; .reg .b32 bit, same; mov.b32 %0, %2;";
    for (unsigned bit = 1; bit < 256; bit *= 2)
        votes +=
            fmt::format("\"\n        \" and.b32 bit, %1, {}; setp.ne.u32 p, bit, 0; vote.sync.ballot.b32 "
                        "same, p, -1;\"\n        \" @!p not.b32 same, same; and.b32 %0, %0, same;",
                        bit);
    return detail::warp_instruction("mk_match", votes + " }", digit, literal(~0U));
}

void warp::synchronize() {
    detail::statement_helper("mk_warp_barrier", R"(    __asm__ volatile("bar.warp.sync -1;" ::: "memory");)");
}

} // namespace skeleton
} // namespace metakern
