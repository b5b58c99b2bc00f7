#include "skeletons/leaves.hpp"

#include <fmt/format.h>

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
        fields.push_back({names.emplace_back(fmt::format("v{}", fields.size())), t, size});
        size += t.size();
        alignment = std::max(alignment, t.alignment());
        (name += '_') += t.name();
    }
    return type::structure(name, fields, divide_up(size, alignment) * alignment);
}

/// Each lane of each leaf, with floats as the integers of their bits.
leaves scalar_bits(const leaves& values) {
    leaves bits;
    for (const any& value : values) {
        for (unsigned lane = 0; lane < type_of(value).lanes(); ++lane) {
            const any x = pick_lanes(value, std::array{lane});
            bits.push_back(type_of(x).is_float() ? bit_cast(integer_type(type_of(x).size(), false), x) : x);
        }
    }
    return bits;
}

/// The inverse of scalar_bits(). `next(t)` gives the bits of the next scalar, whose type is t.
template <class Next>
leaves from_scalar_bits(const leaves& model, Next next) {
    leaves values;
    for (const any& like : model) {
        const type t = type_of(like).with_lanes(1);
        leaves lanes;
        for (unsigned lane = 0; lane < type_of(like).lanes(); ++lane)
            lanes.push_back(t.is_float() ? bit_cast(t, cast(integer_type(t.size(), false), next(t)))
                                         : cast(t, next(t)));
        values.push_back(join_lanes(lanes));
    }
    return values;
}

} // namespace

variables::variables(std::string_view name, const leaves& initial) {
    for (const any& value : initial)
        each_.emplace_back(name, detail::assigned<dynamic>(value, {}));
}

leaves zeros_of(type t) {
    leaves zeros;
    for (const field& f : t.fields()) {
        for (const any& leaf : zeros_of(f.type))
            zeros.push_back(leaf);
    }
    return t.is_struct() ? zeros : leaves{cast(t, 0)};
}

leaves each_leaf(const leaves& values, detail::function_ref<any(const any&)> f) {
    leaves results;
    for (const any& leaf : values)
        results.push_back(f(leaf));
    return results;
}

leaves held(std::string_view name, const leaves& values) {
    return each_leaf(values, [&](const any& x) { return named(name, x); });
}

leaves shuffle_up(const leaves& values, unsigned distance) {
    return each_leaf(values, [&](const any& x) { return warp::shuffle_up(x, distance); });
}

leaves shuffle_down(const leaves& values, unsigned distance) {
    return each_leaf(values, [&](const any& x) { return warp::shuffle_down(x, distance); });
}

leaves join_leaves(const std::vector<leaves>& lanes) {
    leaves joined;
    for (std::size_t k = 0; k < lanes[0].size(); ++k) {
        leaves parts;
        for (const leaves& lane : lanes)
            parts.push_back(lane[k]);
        joined.push_back(join_lanes(parts));
    }
    return joined;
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
    return each_leaf(wide, [&](const any& leaf) { return pick_lanes(leaf, lanes); });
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

leaves fold_in_order(std::vector<leaves> packets, unsigned lanes,
                     detail::function_ref<leaves(const leaves&, const leaves&, unsigned)> op) {
    // Each step pairs neighbours: the even lanes with the odd.
    const auto half = [](const leaves& x, unsigned odd, unsigned width) {
        return lanes_from(x, odd, 2, width / 2);
    };
    leaves folded = fold_tree(std::move(packets), [&](const leaves& a, const leaves& b) {
        if (lanes == 1)
            return op(a, b, 1);
        std::array<leaves, 2> sides;
        for (unsigned odd = 0; odd < 2; ++odd) {
            sides[odd] = join_leaves({half(a, odd, lanes), half(b, odd, lanes)});
        }
        return op(sides[0], sides[1], lanes);
    });
    for (unsigned width = lanes; width > 1; width /= 2)
        folded = op(half(folded, 0, width), half(folded, 1, width), width / 2);
    return folded;
}

leaves fold_team(const leaves& own, leaves_op op, const index32& team) {
    const type whole = type_holding(own);
    const auto on_wholes = [&](const any& a, const any& b) {
        return assemble(whole, op(leaves_of(a), leaves_of(b)));
    };
    return leaves_of(team_reduce(assemble(whole, own), on_wholes, team));
}

std::pair<leaves, leaves> scan_group(const leaves& own, leaves_op op) {
    const type whole = type_holding(own);
    const scanned<dynamic> folds = group_scan(assemble(whole, own), [&](const any& a, const any& b) {
        return assemble(whole, op(leaves_of(a), leaves_of(b)));
    });
    return {leaves_of(folds.exclusive), leaves_of(folds.total)};
}

std::vector<index32> to_words(const leaves& values) {
    std::vector<index32> words;
    for (const any& bits : scalar_bits(values)) {
        words.emplace_back(bits);
        if (type_of(bits).size() == 8)
            words.emplace_back(bits >> 32);
    }
    return words;
}

leaves from_words(std::span<const index32> words, const leaves& model) {
    return from_scalar_bits(model, [&, next = words.begin()](type t) mutable -> any {
        const position low = *next++;
        return t.size() == 8 ? low | position(*next++) << 32 : low;
    });
}

void store_words(const span<dynamic>& words, const position& index, const leaves& values) {
    const leaves bits = scalar_bits(values);
    for (std::size_t k = 0; k < bits.size(); ++k)
        words[index * bits.size() + k] = bits[k];
}

leaves load_words(const span<dynamic>& words, const position& index, const leaves& model) {
    const position first = index * scalar_bits(model).size();
    return from_scalar_bits(model,
                            [&, next = 0U](type /*t*/) mutable -> any { return words[first + next++]; });
}

} // namespace metakern::skeleton
