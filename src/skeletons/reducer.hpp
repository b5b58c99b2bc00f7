#pragma once

// What the reduce skeleton folds with. Accumulation has two levels. A *block* of at most max_block elements
// is combined in a narrow, fast form that needs no identity. Each block is then promoted and merged into a
// *total*, whose form is wide enough for any length.

#include "skeletons/leaves.hpp"

#include <metakern/algorithm/reduce.hpp>

#include <memory>

namespace metakern::skeleton {

inline constexpr unsigned max_block = 256;
/// Below this count, the squared deviations of 16-bit integers fit in 64 bits.
inline constexpr std::size_t vast_count = std::size_t{1} << 33U;

/// Each function takes leaves of `lanes` lanes.
class reducer {
public:
    reducer() = default;
    reducer(const reducer&) = delete;
    reducer& operator=(const reducer&) = delete;
    virtual ~reducer() = default;

    /// One element as a block. `offset` is its place in the block, a constant below max_block.
    [[nodiscard]] virtual leaves lift(const leaves& element, const any& offset) const = 0;
    /// In each lane, the elements of `a` come before those of `b`.
    [[nodiscard]] virtual leaves combine(const leaves& a, const leaves& b, unsigned lanes) const = 0;
    /// The same for elements in any order.
    [[nodiscard]] virtual leaves mix(const leaves& a, const leaves& b, unsigned lanes) const {
        return combine(a, b, lanes);
    }
    /// Tells a block that its offset k is the segment's element `first + k * stride`. Two blocks combine only
    /// if both have been told, or neither.
    [[nodiscard]] virtual leaves locate(const leaves& block, const position& /*first*/,
                                        const position& /*stride*/) const {
        return block;
    }
    /// A block with every leaf that a combined one has. lift() may leave some out.
    [[nodiscard]] virtual leaves complete(const leaves& block) const { return block; }
    [[nodiscard]] virtual leaves promote(const leaves& block) const { return block; }
    [[nodiscard]] virtual leaves merge(const leaves& a, const leaves& b, unsigned lanes) const {
        return mix(a, b, lanes);
    }
    /// The total of no elements.
    [[nodiscard]] virtual leaves identity(unsigned lanes) const = 0;
    /// The result's leaves, from a scalar total of `count` elements.
    [[nodiscard]] virtual leaves finish(const leaves& total, const position& /*count*/) const {
        return total;
    }
};

struct reducer_recipe {
    detail::statistic what;
    type element;
    type result;
    const fragment* op = nullptr; ///< for statistic::fold
    const any* init = nullptr;
    bool is_vast = false; ///< a segment may have vast_count elements, or more
};

/// Call it inside a kernel's body. With several channels, a block or total is theirs one after another, and
/// lift() still makes one channel's.
std::unique_ptr<reducer> make_reducer(call& c, const reducer_recipe& recipe, unsigned channels);

/// At least the number of scalars in one channel's total, without making the reducer.
std::size_t total_scalars(const reducer_recipe& recipe);

} // namespace metakern::skeleton
