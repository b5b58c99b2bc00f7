#include "skeletons/leaves.hpp"

#include <string>

namespace metakern::skeleton {
namespace {

/// A lone leaf's type, or a struct with a field for each.
type type_holding(const leaves& parts) {
    if (parts.size() == 1)
        return type_of(parts[0]);
    std::deque<std::string> names;
    std::vector<field> fields;
    std::string name = "total";
    std::size_t size = 0;
    std::size_t alignment = 1;
    for (const any& part : parts) {
        const type t = type_of(part);
        size = divide_up(size, t.alignment()) * t.alignment();
        fields.push_back({names.emplace_back("v" + std::to_string(fields.size())), t, size});
        size += t.size();
        alignment = std::max(alignment, t.alignment());
        (name += '_') += t.name();
    }
    return type::structure(name, fields, divide_up(size, alignment) * alignment);
}

std::size_t scalars_in(const leaves& parts) {
    std::size_t count = 0;
    for (const any& part : parts)
        count += type_of(part).lanes();
    return count;
}

} // namespace

variables::variables(std::string_view name, const leaves& initial) {
    for (const any& value : initial)
        each_.emplace_back(name, detail::assigned<dynamic>(value, {}));
}

leaves choose(const any& condition, const leaves& if_true, const leaves& if_false) {
    leaves chosen;
    for (std::size_t k = 0; k < if_true.size(); ++k)
        chosen.push_back(select(condition, if_true[k], if_false[k]));
    return chosen;
}

leaves lanes_from(const leaves& wide, unsigned first, unsigned step, unsigned count) {
    std::vector<unsigned> lanes(count);
    for (unsigned k = 0; k < count; ++k)
        lanes[k] = first + k * step;
    leaves picked;
    for (const any& leaf : wide)
        picked.push_back(pick_lanes(leaf, lanes));
    return picked;
}

leaves fold_tree(std::vector<leaves> items, leaves_op op) {
    while (items.size() > 1) {
        std::vector<leaves> folded;
        for (std::size_t k = 0; k < items.size(); k += 2)
            folded.push_back(k + 1 < items.size() ? op(items[k], items[k + 1]) : items[k]);
        items = std::move(folded);
    }
    return items[0];
}

leaves fold_team(const leaves& own, leaves_op op, const index32* team) {
    const type whole = type_holding(own);
    const auto on_wholes = [&](const any& a, const any& b) {
        return assemble(whole, op(leaves_of(a), leaves_of(b)));
    };
    return leaves_of(team != nullptr ? team_reduce(assemble(whole, own), on_wholes, *team)
                                     : group_reduce(assemble(whole, own), on_wholes));
}

void store_words(const span<dynamic>& words, const position& index, const leaves& values) {
    const position first = index * scalars_in(values);
    unsigned next = 0;
    for (const any& value : values) {
        for (unsigned lane = 0; lane < type_of(value).lanes(); ++lane) {
            const any x = pick_lanes(value, std::array{lane});
            words[first + next++] =
                type_of(x).is_float() ? bit_cast(integer_type(type_of(x).size(), false), x) : x;
        }
    }
}

leaves load_words(const span<dynamic>& words, const position& index, const leaves& model) {
    const position first = index * scalars_in(model);
    unsigned next = 0;
    leaves values;
    for (const any& like : model) {
        const type t = type_of(like).with_lanes(1);
        leaves lanes;
        for (unsigned lane = 0; lane < type_of(like).lanes(); ++lane) {
            const any word = words[first + next++];
            lanes.push_back(t.is_float() ? bit_cast(t, cast(integer_type(t.size(), false), word))
                                         : cast(t, word));
        }
        values.push_back(join_lanes(lanes));
    }
    return values;
}

} // namespace metakern::skeleton
