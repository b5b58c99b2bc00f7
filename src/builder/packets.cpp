#include "builder/packets.hpp"

#include "builder/helper.hpp"

#include <metakern/skeleton.hpp>

#include <fmt/format.h>

namespace metakern::detail {
namespace {

std::string_view element_name(type packet) {
    return packet.with_lanes(1).name();
}

type words_of(type packet) {
    return {kind::uint32, unsigned(packet.size() / 4)};
}

/// NVIDIA reads a misaligned vector of bytes one byte at a time. This reads the aligned words that hold it
/// instead.
node_id load_through_words(recorder& r, node_id array, node_id index, type packet) {
    const std::size_t words = words_of(packet).lanes();
    std::string parts;
    for (std::size_t k = 0; k < words; ++k)
        parts += fmt::format("{}\n        (uint)(upsample({}, word[{}]) >> shift)", k == 0 ? "" : ",",
                             k + 1 == words ? "last" : fmt::format("word[{}]", k + 1), k);
    const std::string name = fmt::format("mk_load_{}", packet.name());
    const std::string source = fmt::format(R"({0} {1}(global const {2}* array, ulong i) {{
    const uint misalignment = (uint)(size_t)(array + i) & 3;
    const uint shift = 8 * misalignment;
    global const uint* word = (global const uint*)((global const uchar*)(array + i) - misalignment);
    const uint last = word[shift == 0 ? {3} : {4}];
    return as_{0}(({5})({6}));
}}
)",
                                           packet.name(), name, element_name(packet), words - 1, words,
                                           words_of(packet).name(), parts);
    return call_helper(r, name, packet, effect::none, source, {array, index});
}

/// NVIDIA writes a misaligned vector one element at a time. Here a lane takes the end of the packet that lies
/// before its own from its neighbour, and writes one aligned block. Only a warp's edges go by element.
void store_through_warp(recorder& r, node_id array, node_id index, node_id packet, bool backwards) {
    const type t = r.type_of(packet);
    const unsigned words = words_of(t).lanes();
    // w[0] and on hold the neighbour's packet and then x. They slide down by `kept` bytes.
    std::string slide;
    for (unsigned k = 0; k < words; ++k)
        slide += fmt::format("    w[{}] = as_{}(x){};\n    MK_FROM_BEFORE(w[{}], w[{}]);\n", words + k,
                             words_of(t).name(), words == 1 ? "" : fmt::format(".s{}", k), k, words + k);
    for (unsigned step = words; step != 0; step /= 2) {
        slide += fmt::format("    if (kept & {}) {{", 4 * step);
        for (unsigned k = 0; k + step < 2 * words; ++k)
            slide += fmt::format(" w[{}] = w[{}];", k, k + step);
        slide += " }\n";
    }
    std::vector<std::string> block;
    for (unsigned k = 0; k < words; ++k)
        block.push_back(t.with_lanes(1).size() < 4
                            ? fmt::format("upsample(w[{}], w[{}]) >> 8 * (kept & 3)", k + 1, k)
                            : fmt::format("w[{}]", k));
    std::string edges;
    for (unsigned k = 0; k < t.lanes(); ++k)
        edges += fmt::format("        if (left & {}) array[i + {}] = x.s{:x};\n", 1U << k, k, k);

    const std::string name = fmt::format("mk_store_{}{}", backwards ? "backwards_" : "", t.name());
    using namespace fmt::literals;
    const std::string source = fmt::format(
        R"(void {name}(global {element}* array, ulong i, {packet} x) {{
    const ulong address = (ulong)(array + i);
    const uint kept = {bytes} - address % {bytes}; // the bytes of x in its first block
    uint active, lane, low, high, joins, w[{words}];
    __asm__ volatile("activemask.b32 %0; mov.u32 %1, %%laneid;" : "=r"(active), "=r"(lane));
    const uint before = (lane {down} 1) & 31, after = (lane {up} 1) & 31;
#define MK_FROM_BEFORE(to, value) \
    __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;" : "=r"(to) : "r"(value), "r"(before), "r"(active))
    MK_FROM_BEFORE(low, (uint)address);
    MK_FROM_BEFORE(high, (uint)(address >> 32));
{slide}#undef MK_FROM_BEFORE
    const uint joined = (active >> before & 1) && upsample(high, low) + {bytes} == address;
    __asm__ volatile("{{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; bar.warp.sync %2; }}"
                     : "=r"(joins) : "r"(joined), "r"(active) : "memory");
    const bool whole = joined || kept == {bytes};
    if (whole)
        *(global {block_type}*)((global uchar*)(array + i) + kept - {bytes}) = ({block_type})(
            {block});
    const uint head = (1u << kept / sizeof *array) - 1;
    const uint left = (whole ? 0 : head) | (joins >> after & 1 ? 0 : head ^ {all});
    if (left != 0) {{
{edges}    }}
    __asm__ volatile("bar.warp.sync %0;" :: "r"(active) : "memory");
}}
)",
        "name"_a = name, "element"_a = element_name(t), "packet"_a = t.name(), "bytes"_a = t.size(),
        "words"_a = 2 * words, "slide"_a = slide, "block_type"_a = words_of(t).name(),
        "block"_a = fmt::join(block, ",\n            "), "down"_a = backwards ? '+' : '-',
        "up"_a = backwards ? '-' : '+', "all"_a = (1U << t.lanes()) - 1, "edges"_a = edges);
    call_helper(r, name, {}, effect::some, source, {array, index, packet});
}

/// PoCL's vload reads a packet in small pieces. And a CPU's own prefetcher loses track when the compiler
/// shuffles an unrolled loop's loads, so one that reads `ahead` asks for each line itself.
node_id load_whole(recorder& r, node_id array, node_id index, type packet, bool ahead, bool backwards) {
    constexpr std::size_t ahead_bytes = 2048;
    constexpr std::size_t line_bytes = 64;
    const std::string name = fmt::format("mk_{}_{}",
                                         !ahead      ? "load"
                                         : backwards ? "read_backwards"
                                                     : "read_ahead",
                                         packet.name());
    const std::size_t element_bytes = packet.with_lanes(1).size();
    std::string prefetches;
    for (std::size_t line = 0; ahead && line < packet.size(); line += line_bytes)
        prefetches += fmt::format("    __builtin_prefetch(array + i {} {});\n", backwards ? '-' : '+',
                                  (ahead_bytes + line) / element_bytes);
    const std::string source = fmt::format(
        R"({0} {1}(global const {2}* array, ulong i) {{
    typedef {0} __attribute__((aligned({3}))) misaligned;
{4}    return *(global const misaligned*)(array + i);
}}
)",
        packet.name(), name, element_name(packet), element_bytes, prefetches);
    return call_helper(r, name, packet, effect::none, source, {array, index});
}

/// Likewise for vstore. A packet that `streams` past the cache must be aligned.
void store_whole(recorder& r, node_id array, node_id index, node_id packet, bool streams) {
    const type t = r.type_of(packet);
    const std::string name = fmt::format("mk_{}_{}", streams ? "stream" : "store", t.name());
    const std::string body =
        streams ? fmt::format("__builtin_nontemporal_store(x, (global {}*)(array + i));", t.name())
                : fmt::format("typedef {} __attribute__((aligned({}))) misaligned;\n    *(global "
                              "misaligned*)(array + i) = x;",
                              t.name(), t.with_lanes(1).size());
    call_helper(r, name, {}, effect::some,
                fmt::format("void {}(global {}* array, ulong i, {} x) {{\n    {}\n}}\n", name,
                            element_name(t), t.name(), body),
                {array, index, packet});
}

/// A packet may be aligned after all, as some of a stencil's are, and then takes one instruction.
node_id load_if_aligned(recorder& r, node_id array, node_id index, type packet) {
    const std::string name = fmt::format("mk_load_{}", packet.name());
    const std::string source = fmt::format(R"({0} {1}(global const {2}* array, ulong i) {{
    return (size_t)(array + i) % 16 == 0 ? *(global const {0}*)(array + i) : vload{3}(0, array + i);
}}
)",
                                           packet.name(), name, element_name(packet), packet.lanes());
    return call_helper(r, name, packet, effect::none, source, {array, index});
}

/// NVIDIA moves at most four lanes at once, so more narrow ones go as words.
bool is_cut_in_fours(type packet) {
    return packet.lanes() > 4 && packet.size() <= 16;
}

/// Passes `words` through empty assembly, so that the compiler cannot turn them back into narrow lanes.
std::string hide_words(type packet) {
    std::string lines;
    for (unsigned k = 0; k < words_of(packet).lanes(); ++k)
        lines +=
            fmt::format("    {{ uint w = words.s{0}; __asm__(\"\" : \"+r\"(w)); words.s{0} = w; }}\n", k);
    return lines;
}

node_id load_as_words(recorder& r, node_id array, node_id index, type packet) {
    const std::string name = fmt::format("mk_load_aligned_{}", packet.name());
    const std::string source =
        fmt::format(R"({0} {1}(global const {2}* array, ulong i) {{
    {3} words = *(global const {3}*)(array + i);
{4}    return as_{0}(words);
}}
)",
                    packet.name(), name, element_name(packet), words_of(packet).name(), hide_words(packet));
    return call_helper(r, name, packet, effect::none, source, {array, index});
}

/// A read that is longer than the cache evicts all of itself. Here all but a share of its lines go first.
node_id load_and_keep_some(recorder& r, node_id array, node_id index, type packet, node_id share) {
    const std::string name = fmt::format("mk_read_through_{}", packet.name());
    const std::string source = fmt::format(R"({0} {1}(global const {2}* array, ulong i, float kept) {{
    ulong policy;
    uint a, b, c, d;
    __asm__("createpolicy.fractional.L2::evict_normal.L2::evict_first.b64 %0, %1;" : "=l"(policy) : "f"(kept));
    __asm__("ld.global.L2::cache_hint.v4.b32 {{%0, %1, %2, %3}}, [%4], %5;"
            : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "l"(array + i), "l"(policy));
    return as_{0}((uint4)(a, b, c, d));
}}
)",
                                           packet.name(), name, element_name(packet));
    return call_helper(r, name, packet, effect::none, source, {array, index, share});
}

void store_as_words(recorder& r, node_id array, node_id index, node_id packet) {
    const type t = r.type_of(packet);
    const std::string name = fmt::format("mk_store_aligned_{}", t.name());
    const std::string source =
        fmt::format(R"(void {1}(global {2}* array, ulong i, {0} x) {{
    {3} words = as_{3}(x);
{4}    *(global {3}*)(array + i) = words;
}}
)",
                    t.name(), name, element_name(t), words_of(t).name(), hide_words(t));
    call_helper(r, name, {}, effect::some, source, {array, index, packet});
}

} // namespace

node_id load_packet(recorder& r, vendor target, node_id array, node_id index, type packet,
                    std::uint8_t flags) {
    const bool aligned = (flags & flag::aligned) != 0;
    if (!aligned && target.nvidia && packet.with_lanes(1).size() < 4 && packet.size() >= 4)
        return load_through_words(r, array, index, packet);
    if (!aligned && target.nvidia && packet.size() == 16)
        return load_if_aligned(r, array, index, packet);
    const bool reads_ahead = (flags & flag::streaming) != 0;
    if (reads_ahead && target.kept_share != 0 && packet.size() == 16)
        return load_and_keep_some(r, array, index, packet, target.kept_share);
    if (aligned && target.nvidia && is_cut_in_fours(packet))
        return load_as_words(r, array, index, packet);
    if (target.pocl_cpu && (reads_ahead || !aligned))
        return load_whole(r, array, index, packet, reads_ahead, (flags & flag::backwards) != 0);
    return r.add({opcode::load, packet, 0, std::uint8_t(flags & (flag::aligned | flag::in_range))},
                 {array, index});
}

void store_packet(recorder& r, vendor target, node_id array, node_id index, node_id packet,
                  std::uint8_t flags) {
    const type t = r.type_of(packet);
    const bool streams = (flags & flag::streaming) != 0;
    if (target.pocl_cpu && (streams || (flags & flag::aligned) == 0)) {
        store_whole(r, array, index, packet, streams);
    } else if ((flags & flag::aligned) == 0 && target.nvidia && t.size() >= 4 && t.size() <= 16) {
        store_through_warp(r, array, index, packet, (flags & flag::backwards) != 0);
    } else if ((flags & flag::aligned) != 0 && target.nvidia && is_cut_in_fours(t)) {
        store_as_words(r, array, index, packet);
    } else {
        r.add({opcode::store},
              {r.add({opcode::load, t, 0, std::uint8_t(flags & flag::aligned)}, {array, index}), packet});
    }
}

} // namespace metakern::detail

void metakern::skeleton::prefetch(const span<dynamic>& array, const position& i) {
    using namespace detail;
    recorder& r = active();
    const position offset = i * literal(detail::type_of(array.node()).size());
    const std::string source = R"(void mk_prefetch(global const void* array, ulong offset) {
    __builtin_prefetch((global const char*)((size_t)array + offset), 0, 2);
}
)";
    call_helper(r, "mk_prefetch", {}, effect::some, source,
                {r.take(array.node()), r.take(offset.metakern_node)});
}
