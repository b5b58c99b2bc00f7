#include "builder/records.hpp"

#include "builder/helper.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace metakern::detail {
namespace {

/// Passing units among a warp takes the square of their number in shuffles.
constexpr std::size_t most_shuffled_units = 7;

/// The widest type of which a struct is a whole number, and to which it is therefore aligned in a buffer.
type unit_of(type record) {
    const std::size_t bytes = std::min<std::size_t>(record.size() & (0 - record.size()), 16);
    return bytes > 4 ? type(kind::uint32, unsigned(bytes / 4)) : integer_type(bytes, false);
}

/// A warp's structs are one run of units, and each store writes 32 that follow one another.
std::string through_warp(type unit, std::size_t units, bool backwards) {
    using namespace fmt::literals;
    std::string shuffles;
    for (unsigned k = 0; k < unit.lanes(); ++k)
        shuffles += fmt::format(R"(                __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, -1;"
                                 : "=r"(word) : "r"((uint)own.units[offered]{0}), "r"(owner));
                unit{0} = at % {1} == offered ? word : unit{0};
)",
                                unit.is_vector() ? fmt::format(".s{}", k) : "", units);
    return fmt::format(R"(    uint active, lane, word, in_line;
    __asm__ volatile("activemask.b32 %0; mov.u32 %1, %%laneid;" : "=r"(active), "=r"(lane));
    const uint rank = {flip}lane;
    __asm__ volatile("{{ .reg .pred p; .reg .b32 low, high; .reg .b64 first; mov.b64 {{low, high}}, %1;"
                     " shfl.sync.idx.b32 low, low, 0, 31, %2; shfl.sync.idx.b32 high, high, 0, 31, %2;"
                     " mov.b64 first, {{low, high}}; setp.eq.u64 p, first, %1;"
                     " vote.sync.ballot.b32 %0, p, %2; bar.warp.sync %2; }}"
                     : "=r"(in_line) : "l"((ulong)(to - rank * {units})), "r"(active) : "memory");
    if (in_line == ~0u) {{
        #pragma unroll
        for (uint turn = 0; turn < {units}; ++turn) {{
            const uint at = 32 * turn + lane, owner = {flip}at / {units};
            {unit} unit = 0;
            #pragma unroll
            for (uint offered = 0; offered < {units}; ++offered) {{
{shuffles}            }}
            (to - rank * {units})[at] = unit;
        }}
    }} else {{
        array[i] = x;
    }}
    __asm__ volatile("bar.warp.sync %0;" :: "r"(active) : "memory");
)",
                       "units"_a = units, "unit"_a = unit.name(), "shuffles"_a = shuffles,
                       "flip"_a = backwards ? "31 - " : "");
}

std::string unit_by_unit(std::size_t units) {
    return fmt::format(R"(    __asm__ volatile("" ::: "memory"); // the units alias the fields
    #pragma unroll
    for (uint k = 0; k < {}; ++k)
        to[k] = own.units[k];
    __asm__ volatile("" ::: "memory");
)",
                       units);
}

} // namespace

void store_record(recorder& r, node_id array, node_id index, node_id value, bool backwards) {
    const type t = r.type_of(value);
    const type unit = unit_of(t);
    const std::size_t units = t.size() / unit.size();

    const std::string name = fmt::format("mk_store_{}{}", backwards ? "backwards_" : "", t.name());
    const std::string body = units > 1 && units <= most_shuffled_units ? through_warp(unit, units, backwards)
                                                                       : unit_by_unit(units);
    call_helper(r, name, {}, effect::some,
                fmt::format(R"(void {0}(global {1}* array, ulong i, {1} x) {{
    const union {{ {1} whole; {2} units[{3}]; }} own = {{x}};
    global {2}* to = (global {2}*)(array + i);
{4}}}
)",
                            name, t.name(), unit.name(), units, body),
                {array, index, value});
}

} // namespace metakern::detail
