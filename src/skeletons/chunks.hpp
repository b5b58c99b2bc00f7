#pragma once

// Shares a vector or matrix among the work-items of a CPU.

#include "skeletons/tuning.hpp"

namespace metakern::skeleton {

/// Rows, cut into parts of a multiple of `granule` columns, and dealt to CPU work-items in order.
struct chunks {
    chunks(shape extent, std::size_t wanted_items, std::size_t granule)
        : part_cols(divide_up(divide_up(extent.cols, extent.rows == 1 ? wanted_items
                                                                      : divide_up(wanted_items, extent.rows)),
                              granule) *
                    granule),
          parts(divide_up(extent.cols, part_cols)), units(extent.rows * parts),
          per_item(divide_up(units, wanted_items)), items(divide_up(units, per_item)) {}

    std::size_t part_cols, parts, units, per_item, items;
};

/// The arguments of `chunks`, and the loop over one work-item's share.
class chunk_loop {
public:
    chunk_loop(shape extent, const chunks& cut)
        : flat_(extent.rows == 1), split_(cut.parts > 1),
          cols_(argument(extent.cols, flat_ ? "size" : "cols")),
          part_cols_(argument(cut.part_cols, "chunk")) {
        if (!flat_) {
            if (split_)
                parts_ = argument(cut.parts, "parts");
            units_ = argument(cut.units, "units");
            per_item_ = argument(cut.per_item, "units_per_item");
        }
    }

    /// Calls `body(unit, row, begin, end)` for each part.
    template <class Body>
    void run(const Body& body) const {
        const auto part = [&](const position& unit, const position& row, const position& index) {
            const position begin = named("begin", index * part_cols_);
            body(unit, row, begin, named("end", metakern::min(begin + part_cols_, cols_)));
        };
        if (flat_)
            return part(global_id(), 0U, global_id());
        const position first = named("first_unit", global_id() * per_item_);
        const position last = metakern::min(first + per_item_, units_);
        if (!split_)
            return for_(first, last, [&](const position& row) { body(row, row, position(0U), cols_); });
        var<std::size_t> row("row", first / parts_);
        var<std::size_t> index("part", first % parts_);
        for_(first, last, [&](const position& unit) {
            part(unit, row, index);
            ++index;
            if_(index == parts_, [&] {
                index = 0U;
                ++row;
            });
        });
    }

    [[nodiscard]] const position& cols() const { return cols_; }

private:
    bool flat_, split_;
    position cols_, part_cols_, parts_, units_, per_item_;
};

} // namespace metakern::skeleton
