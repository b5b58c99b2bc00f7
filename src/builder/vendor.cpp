#include "builder/vendor.hpp"

#include "builder/function.hpp"
#include "ir/arithmetic.hpp"
#include "ir/statements.hpp"

#include <metakern/convert.hpp>
#include <metakern/skeleton.hpp>

namespace metakern {
namespace detail {
namespace {

enum class effect : bool { none, some };

/// Calls a helper whose parameters are those of the operands.
node_id call_helper(recorder& r, const std::string& name, type result, effect has, const std::string& source,
                    std::initializer_list<node_id> inputs) {
    auto helper = new_function(name, result, {}, {});
    for (const node_id x : inputs)
        helper->parameters.push_back(
            {r.type_of(x), is_array(r.code[x].op), r.code.space_of(x), has == effect::none});
    helper->source = source;
    helper->has_effects = has == effect::some;
    return record_call(r, function_handle(helper.get()), inputs);
}

/// NVIDIA reads a misaligned vector of bytes one byte at a time. This reads the aligned words that hold it
/// instead.
node_id load_through_words(recorder& r, node_id array, node_id index, type packet) {
    const std::size_t words = packet.size() / 4;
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
                                           packet.name(), name, packet.with_lanes(1).name(), words - 1, words,
                                           type(kind::uint32, unsigned(words)).name(), parts);
    return call_helper(r, name, packet, effect::none, source, {array, index});
}

std::string_view element_name(type packet) {
    return packet.with_lanes(1).name();
}

/// NVIDIA writes a misaligned vector one element at a time. Here a lane takes the end of the packet that lies
/// before its own from its neighbour, and writes one aligned block. Only a warp's edges go by element.
void store_through_warp(recorder& r, node_id array, node_id index, node_id packet, bool backwards) {
    const type t = r.type_of(packet);
    const auto words = unsigned(t.size() / 4);
    // w[0] and on hold the neighbour's packet and then x. They slide down by `kept` bytes.
    std::string slide;
    for (unsigned k = 0; k < words; ++k)
        slide += fmt::format("    w[{}] = as_{}(x){};\n    MK_FROM_BEFORE(w[{}], w[{}]);\n", words + k,
                             type(kind::uint32, words).name(), words == 1 ? "" : fmt::format(".s{}", k), k,
                             words + k);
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
}}
)",
        "name"_a = name, "element"_a = element_name(t), "packet"_a = t.name(), "bytes"_a = t.size(),
        "words"_a = 2 * words, "slide"_a = slide, "block_type"_a = type(kind::uint32, words).name(),
        "block"_a = fmt::join(block, ",\n            "), "down"_a = backwards ? '+' : '-',
        "up"_a = backwards ? '-' : '+', "all"_a = (1U << t.lanes()) - 1, "edges"_a = edges);
    call_helper(r, name, {}, effect::some, source, {array, index, packet});
}

/// PoCL's vload reads a packet in small pieces. And a CPU's own prefetcher loses track when the compiler
/// shuffles an unrolled loop's loads, unless a prefetch `ahead` bytes on comes with each.
node_id load_whole(recorder& r, node_id array, node_id index, type packet, std::optional<std::size_t> ahead) {
    const std::string name = fmt::format("mk_{}_{}", ahead ? "read_ahead" : "load", packet.name());
    const std::size_t element_bytes = packet.with_lanes(1).size();
    const std::string source = fmt::format(
        R"({0} {1}(global const {2}* array, ulong i) {{
    typedef {0} __attribute__((aligned({3}))) misaligned;
{4}    return *(global const misaligned*)(array + i);
}}
)",
        packet.name(), name, element_name(packet), element_bytes,
        ahead ? fmt::format("    __builtin_prefetch(array + i + {});\n", *ahead / element_bytes) : "");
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

void statement_helper(const std::string& name, std::string_view body) {
    call_helper(active(), name, {}, effect::some, fmt::format("void {}(void) {{\n{}\n}}\n", name, body), {});
}

} // namespace

node_id load_packet(recorder& r, vendor target, node_id array, node_id index, type packet,
                    std::uint8_t flags) {
    const bool aligned = (flags & flag::aligned) != 0;
    if (!aligned && target.nvidia && packet.with_lanes(1).size() < 4 && packet.size() >= 4)
        return load_through_words(r, array, index, packet);
    if (!aligned && target.nvidia && packet.size() == 16) {
        // It may be aligned after all, as some of a stencil's loads are, and then takes one instruction.
        const std::string name = fmt::format("mk_load_{}", packet.name());
        const std::string source =
            fmt::format("{0} {1}(global const {2}* array, ulong i) {{\n    return (size_t)(array + i) % 16 "
                        "== 0 ? *(global const {0}*)(array + i) : vload{3}(0, array + i);\n}}\n",
                        packet.name(), name, element_name(packet), packet.lanes());
        return call_helper(r, name, packet, effect::none, source, {array, index});
    }
    const bool reads_ahead = (flags & flag::streaming) != 0;
    if (target.pocl_cpu && (reads_ahead || !aligned))
        return load_whole(r, array, index, packet,
                          reads_ahead ? std::optional(target.prefetch_bytes) : std::nullopt);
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
    } else {
        r.add({opcode::store},
              {r.add({opcode::load, t, 0, std::uint8_t(flags & flag::aligned)}, {array, index}), packet});
    }
}

node_id atomic_add_real(recorder& r, node_id target, node_id value) {
    const type t = r.type_of(target);
    const bool is_double = t.size() == 8;
    const bool is_local =
        r.code.space_of(r.code.operand(r.code.target_root(target), 0)) == address_space::local;
    const std::string_view space = is_local ? "local" : "global";
    const std::string name = fmt::format("mk_atomic_add_{}_{}", space, t.name());
    auto helper = new_function(name, t, {}, {});
    helper->has_effects = true;
    helper->source =
        fmt::format(R"({0} {1}({2} {0}* target, {0} x) {{
#ifdef __NV_CL_C_VERSION
    {0} old;
    __asm__ volatile("atom.{5}.add.{6} %0, [%1], %2;" : "={7}"(old) : "l"((ulong)target), "{7}"(x) : "memory");
    return old;
#else
    volatile {2} {3}* bits = (volatile {2} {3}*)target;
    {3} seen = 0;
    {3} expected;
    do {{
        expected = seen;
        seen = {4}_cmpxchg(bits, expected, as_{3}(as_{0}(expected) + x));
    }} while (seen != expected);
    return as_{0}(seen);
#endif
}}
)",
                    t.name(), name, space, is_double ? "ulong" : "uint", is_double ? "atom" : "atomic",
                    is_local ? "shared" : "global", is_double ? "f64" : "f32", is_double ? 'd' : 'f');
    return r.add(
        {opcode::atomic, t, r.add_function(function_handle(helper.get())), flag::through_helper, "add"},
        {target, value});
}

} // namespace detail

namespace skeleton {

void device_fence() {
    detail::by_feature(
        detail::feature::ptx,
        [] {
            detail::statement_helper("mk_device_fence",
                                     R"(    __asm__ volatile("membar.gl;" ::: "memory");)");
        },
        [] { detail::statement_helper("mk_device_fence", "    __sync_synchronize();"); });
}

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

any load_shared(const span<dynamic>& array, const position& i) {
    detail::recorder& r = detail::active();
    const type t = detail::type_of(array.node());
    const std::string name = fmt::format("mk_load_shared_{}", t.name());
    const std::string source = fmt::format(
        "{0} {1}(volatile global {0}* array, ulong i) {{\n    return array[i];\n}}\n", t.name(), name);
    return any(r.wrap(call_helper(r, name, t, detail::effect::some, source,
                                  {r.take(array.node()), r.take(i.metakern_node)})));
}

void store_shared(const span<dynamic>& array, const position& i, const any& x) {
    detail::recorder& r = detail::active();
    const type t = detail::type_of(array.node());
    const std::string name = fmt::format("mk_store_shared_{}", t.name());
    const std::string source = fmt::format(
        "void {1}(volatile global {0}* array, ulong i, {0} x) {{\n    array[i] = x;\n}}\n", t.name(), name);
    call_helper(r, name, {}, detail::effect::some, source,
                {r.take(array.node()), r.take(i.metakern_node), r.take(cast(t, x).metakern_node)});
}

void warp::synchronize() {
    detail::statement_helper("mk_warp_barrier", R"(    __asm__ volatile("bar.warp.sync -1;" ::: "memory");)");
}

} // namespace skeleton
} // namespace metakern
