#include "ir/raise.hpp"
#include "ir/spelling.hpp"

#include <metakern/tuple.hpp>

#include <algorithm>
#include <deque>
#include <memory>
#include <mutex>

namespace metakern {
namespace {

constexpr std::size_t max_structs = 4096; // what a type's code can count

struct struct_entry {
    std::string given_name;
    std::string name;
    std::deque<std::string> field_names;
    std::vector<field> fields;
    std::size_t size = 0;
    std::size_t alignment = 1;
};

/// Entries never move or change, so a type's holder reads them without the lock.
struct struct_table {
    std::mutex mutex;
    std::array<const struct_entry*, max_structs> entries{};
    std::size_t count = 0;
    detail::name_pool names;
};

struct_table& structs() {
    static auto& table = *new struct_table;
    return table;
}

/// "geo::point<float>" as "geo_point_float".
std::string as_identifier(std::string_view name) {
    std::string joined;
    for (const std::string_view word : detail::identifiers_in(name))
        joined += fmt::format("{}{}", joined.empty() ? "" : "_", word);
    return joined.empty() ? "record" : joined;
}

} // namespace

type type::structure(std::string_view name, std::span<const field> fields, std::size_t size) {
    auto entry = std::make_unique<struct_entry>();
    entry->given_name = name;
    entry->size = size;
    detail::name_pool field_names;
    for (const field& f : fields) {
        entry->fields.push_back(
            {entry->field_names.emplace_back(field_names.take(f.name)), f.type, f.offset});
        entry->alignment = std::max(entry->alignment, f.type.alignment());
    }
    const auto same = [&](const struct_entry* other) {
        return other->given_name == name && other->size == size &&
               std::equal(entry->fields.begin(), entry->fields.end(), other->fields.begin(),
                          other->fields.end(), [](const field& a, const field& b) {
                              return a.name == b.name && a.type == b.type && a.offset == b.offset;
                          });
    };
    struct_table& table = structs();
    const std::lock_guard lock(table.mutex);
    const auto index =
        std::size_t(std::find_if(table.entries.begin(), table.entries.begin() + table.count, same) -
                    table.entries.begin());
    if (index == table.count) {
        if (index == max_structs)
            detail::raise("cannot add the struct {}: a process can use {} struct types", name, max_structs);
        entry->name = table.names.take(as_identifier(name));
        table.entries[table.count++] = entry.release();
    }
    return {kind::structure, unsigned(index)};
}

std::size_t type::size() const {
    if (is_struct())
        return structs().entries[code_ >> 4U]->size;
    constexpr std::array<std::uint8_t, 12> lane_sizes{0, 1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
    return std::size_t{lane_sizes[std::size_t(lane())]} * (lanes() == 3 ? 4 : lanes());
}

std::size_t type::alignment() const {
    return is_struct() ? structs().entries[code_ >> 4U]->alignment : size();
}

std::span<const field> type::fields() const {
    return is_struct() ? structs().entries[code_ >> 4U]->fields : std::span<const field>();
}

std::string_view type::name() const {
    if (is_struct())
        return structs().entries[code_ >> 4U]->name;
    static const auto& names = *[] {
        constexpr std::array lane_names{"void", "bool", "char", "uchar", "short", "ushort",
                                        "int",  "uint", "long", "ulong", "float", "double"};
        auto* table = new std::array<std::array<std::string, 17>, lane_names.size()>;
        for (std::size_t lane = 0; lane < lane_names.size(); ++lane) {
            // A vector of bools is OpenCL's mask: ints that are -1 or 0.
            for (std::size_t lanes = 0; lanes <= 16; ++lanes)
                (*table)[lane][lanes] =
                    lanes <= 1
                        ? lane_names[lane]
                        : fmt::format("{}{}", kind(lane) == kind::boolean ? "int" : lane_names[lane], lanes);
        }
        return table;
    }();
    return names[std::size_t(lane())][lanes()];
}

type detail::tuple_type(bool is_pair, std::span<field> members, std::size_t size) {
    std::string name = is_pair ? "pair" : "tuple";
    std::deque<std::string> names;
    for (field& member : members) {
        const std::size_t index = names.size();
        member.name = names.emplace_back(!is_pair     ? fmt::format("v{}", index)
                                         : index == 0 ? "first"
                                                      : "second");
        name += fmt::format("_{}", member.type.name());
    }
    return type::structure(name, members, size);
}

} // namespace metakern
