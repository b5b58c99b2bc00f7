#include "builder/interleave.hpp"

#include "builder/helper.hpp"
#include "ir/arithmetic.hpp"

#include <fmt/format.h>

namespace metakern::detail {
namespace {

/// The scalars of a struct, however deep, with their offsets in the whole.
void list_scalars(type t, std::size_t offset, std::vector<field>& scalars) {
    if (!t.is_struct())
        scalars.push_back({{}, t, offset});
    for (const field& f : t.fields())
        list_scalars(f.type, offset + f.offset, scalars);
}

struct layout {
    layout(type of, unsigned lanes)
        : record(of), unit_bytes(of.alignment()), units(unsigned(of.size() / unit_bytes)),
          packet(integer_type(unit_bytes, false).with_lanes(lanes)) {
        list_scalars(of, 0, scalars);
    }

    [[nodiscard]] type bits_of(const field& f) const {
        return integer_type(f.type.size(), false).with_lanes(packet.lanes());
    }
    node_id shift_of(recorder& r, const field& f) const {
        return r.literal_bits(kind::int32, 8 * (f.offset % unit_bytes));
    }

    type record;
    std::size_t unit_bytes;
    unsigned units;
    type packet;
    std::vector<field> scalars;
};

/// A vector whose lane k is lane `source(k) % lanes` of vector `source(k) / lanes`. It merges them one at a
/// time, since LLVM 15 takes a shuffle of three apart.
template <class Source>
node_id deal(recorder& r, std::span<const node_id> vectors, const Source& source) {
    const type t = r.type_of(vectors[0]);
    const unsigned lanes = t.lanes();
    node_id merged = vectors[0];
    for (unsigned next = 1; next < vectors.size(); ++next) {
        std::vector<node_id> operands{merged, vectors[next]};
        for (unsigned k = 0; k < lanes; ++k) {
            const unsigned from = source(k) / lanes;
            const unsigned lane = source(k) % lanes;
            const int pick = from > next ? -1 : int(from == next ? lanes + lane : next == 1 ? lane : k);
            operands.push_back(r.literal(kind::int32, &pick));
        }
        merged = r.add({opcode::builtin, t, 0, 0, "__builtin_shufflevector"}, operands);
    }
    return merged;
}

node_id as_bits(recorder& r, type to, node_id x) {
    return to.is_float() || r.type_of(x).is_float() ? r.add({opcode::reinterpret, to}, {x})
                                                    : convert(r, to, x);
}

} // namespace

std::vector<node_id> load_fields(recorder& r, node_id array, node_id index, unsigned lanes) {
    const layout l(r.type_of(array), lanes);
    const std::string name = fmt::format("mk_load_{}_of_{}", l.packet.name(), l.record.name());
    const std::string source = fmt::format(R"({0} {1}(global const {2}* array, ulong i, int packet) {{
    typedef {0} __attribute__((aligned({3}))) misaligned;
    return ((global const misaligned*)(array + i))[packet];
}}
)",
                                           l.packet.name(), name, l.record.name(), l.unit_bytes);
    std::vector<node_id> packets;
    for (unsigned k = 0; k < l.units; ++k)
        packets.push_back(call_helper(r, name, l.packet, effect::none, source,
                                      {array, index, r.literal_bits(kind::int32, k)}));
    std::vector<node_id> units;
    for (unsigned unit = 0; unit < l.units; ++unit)
        units.push_back(deal(r, packets, [&](unsigned k) { return k * l.units + unit; }));
    std::vector<node_id> fields;
    for (const field& f : l.scalars) {
        node_id x = units[f.offset / l.unit_bytes];
        if (f.offset % l.unit_bytes != 0)
            x = binary(r, operation::shift_right, x, l.shift_of(r, f));
        fields.push_back(as_bits(r, f.type.with_lanes(lanes), convert(r, l.bits_of(f), x)));
    }
    return fields;
}

void store_fields(recorder& r, node_id array, node_id index, std::span<const node_id> fields, bool streams) {
    const unsigned lanes = r.type_of(fields[0]).lanes();
    const layout l(r.type_of(array), lanes);
    const node_id zeros = r.zero(l.packet);
    std::vector<node_id> units(l.units, zeros);
    for (std::size_t k = 0; k < fields.size(); ++k) {
        const field& f = l.scalars[k];
        node_id x = convert(r, l.packet, as_bits(r, l.bits_of(f), fields[k]));
        if (f.offset % l.unit_bytes != 0)
            x = binary(r, operation::shift_left, x, l.shift_of(r, f));
        node_id& unit = units[f.offset / l.unit_bytes];
        unit = convert(r, l.packet, unit == zeros ? x : binary(r, operation::bit_or, unit, x));
    }
    const std::string name =
        fmt::format("mk_{}_{}_of_{}", streams ? "stream" : "store", l.packet.name(), l.record.name());
    const std::string body =
        streams ? fmt::format("__builtin_nontemporal_store(x, (global {}*)(array + i) + packet);",
                              l.packet.name())
                : fmt::format("typedef {} __attribute__((aligned({}))) misaligned;\n"
                              "    ((global misaligned*)(array + i))[packet] = x;",
                              l.packet.name(), l.unit_bytes);
    const std::string source =
        fmt::format("void {}(global {}* array, ulong i, int packet, {} x) {{\n    {}\n}}\n", name,
                    l.record.name(), l.packet.name(), body);
    for (unsigned packet = 0; packet < l.units; ++packet) {
        const node_id x = deal(r, units, [&](unsigned k) {
            const unsigned at = packet * lanes + k;
            return at % l.units * lanes + at / l.units;
        });
        call_helper(r, name, {}, effect::some, source,
                    {array, index, r.literal_bits(kind::int32, packet), x});
    }
}

} // namespace metakern::detail
