// Merge sort: short runs are sorted first, and each pass then merges pairs of runs. A pass cuts its output
// into equal pieces, and a binary search finds how many elements before each cut come from the left run.
//
// A comparator that is no strict order can make those counts disagree, so that pieces would overlap. Each set
// of cuts is checked, and if any disagree, the runs are left as they lie. The result is always a permutation.

#include "skeletons/serial_merge.hpp"

namespace metakern {
namespace skeleton {
namespace {

using reader = detail::function_ref<leaves(const any&)>;

/// Two sorted runs, [begin, middle) and [middle, end).
struct run_pair {
    any begin, middle, end;

    [[nodiscard]] run_parts parts() const { return {begin, middle, middle, end}; }
};

/// Where the left run stands once the merge has produced `cut - parts[0]` elements.
any find_cut(sort_pass& p, reader read_left, reader read_right, const run_parts& parts, const any& cut) {
    const any right_size = parts[3] - parts[2];
    var<dynamic> low("low", parts[0] + (metakern::max(cut - parts[0], right_size) - right_size));
    var<dynamic> high("high", metakern::min(cut, parts[1]));
    while_([&] { return low < high; },
           [&] {
               const any middle = named("middle", (low + high) >> 1);
               const any right_first = p.less(read_right(parts[2] + (cut - 1U - middle)), read_left(middle));
               low = select(right_first, low, middle + 1U);
               high = select(right_first, middle, high);
           });
    return low;
}

/// Takes the elements of [left, left_end) and [right, right_end) in order, without a branch. Every index up
/// to `last` can be read.
class merger {
public:
    merger(sort_pass& p, reader read, const run_parts& bounds, const any& last)
        : p_(p), read_(read), left_("left", bounds[0]), left_end_(named("left_end", bounds[1])),
          right_("right", bounds[2]), right_end_(named("right_end", bounds[3])), last_(named("last", last)),
          a_("a", read(metakern::min(bounds[0], last_))), b_("b", read(metakern::min(bounds[2], last_))) {}

    leaves next() {
        const any from_right =
            named("from_right",
                  cast<bool>(cast<int>(right_ < right_end_) &
                             (cast<int>(left_ >= left_end_) | cast<int>(p_.less(b_.get(), a_.get())))));
        leaves taken = held("taken", choose(from_right, b_.get(), a_.get()));
        right_ += from_right;
        left_ += !from_right;
        const leaves fresh = held("fresh", read_(metakern::min(select(from_right, right_, left_), last_)));
        a_.set(choose(from_right, a_.get(), fresh));
        b_.set(choose(from_right, fresh, b_.get()));
        return taken;
    }

private:
    sort_pass& p_;
    reader read_;
    var<dynamic> left_;
    any left_end_;
    var<dynamic> right_;
    any right_end_, last_;
    variables a_, b_;
};

/// Sorts the first `count` items by exchanges of neighbours, which is stable.
void sort_in_registers(sort_pass& p, std::vector<leaves>& items, const any& count) {
    for (unsigned round = 0; round < items.size(); ++round) {
        for (unsigned k = round % 2; k + 1 < items.size(); k += 2) {
            const any swaps = named("swaps", p.less(items[k + 1], items[k]));
            const any does = k + 1 < count && swaps;
            const leaves low = choose(does, items[k + 1], items[k]);
            items[k + 1] = choose(does, items[k], items[k + 1]);
            items[k] = low;
        }
    }
}

struct layout {
    bool tiled;
    unsigned items; ///< that a work-item sorts in registers
    std::size_t group;
    std::size_t run;   ///< after the first launch
    std::size_t piece; ///< of a pass's output, for a group if tiled, else for a work-item
};

layout choose_layout(const detail::sort_request& request, const schedule& plan) {
    const std::size_t bytes = request.element.size();
    const std::size_t fitting =
        uses_tiles(plan) ? tile_memory(plan, 4 * plan.group_size + 64) / (plan.group_size * bytes) : 0;
    if (fitting != 0) {
        const std::size_t wanted = plan.warps && request.size > 5 * plan.group_size
                                       ? std::clamp<std::size_t>(68 / std::max<std::size_t>(bytes, 4), 3, 31)
                                       : 5;
        const auto items =
            unsigned((std::min(fitting, wanted) - 1) | 1U); // odd, so that neighbours use different banks
        return {true, items, plan.group_size, plan.group_size * items, plan.group_size * items};
    }
    const unsigned items = bytes <= 16 ? 8 : 2;
    return {false, items, plan.group_size, items,
            plan.gpu ? 64 : std::bit_ceil(std::max<std::size_t>(request.size / plan.resident, 8192))};
}

/// A tile in local memory, which its group merges together.
class shared_tile {
public:
    shared_tile(sort_pass& p, const layout& l)
        : p_(p), l_(l), first_(named("first", group_id() * l.piece)),
          filled_(named("filled", index32(metakern::min(p.size - first_, l.piece)))),
          lid_(named("lid", index32(local_id()))), tile_("tile", zeros_of(p.element), l.piece),
          cuts_(local_array<std::uint32_t>(l.group, "cuts")),
          disagree_(local_array<std::uint32_t>(1, "disagree")) {}

    /// `read(k)` is the tile's element k.
    void load(detail::function_ref<leaves(const index32&)> read) {
        std::vector<leaves> loaded;
        for (unsigned k = 0; k < l_.items; ++k)
            loaded.push_back(held("loaded", read(metakern::min(striped(k), filled_ - 1U))));
        for (unsigned k = 0; k < l_.items; ++k)
            tile_.set(striped(k), loaded[k]);
        if_(lid_ == 0U, [&] { disagree_[0] = 0U; });
        barrier(); // the first launch may write where it has read
    }

    void sort_own_items() {
        std::vector<leaves> items;
        for (unsigned k = 0; k < l_.items; ++k)
            items.push_back(tile_.get(lid_ * l_.items + k));
        sort_in_registers(p_, items, named("count", filled_ - cut(0)));
        put_back(items);
    }

    /// Merges this work-item's share of two runs of the tile.
    void merge(const run_pair& runs) {
        const auto read = [&](const any& k) { return tile_.get(k); };
        const index32 from = named("from", cut(0));
        const index32 to = named("to", cut(1));
        const index32 own = find_cut(p_, read, read, runs.parts(), from);
        cuts_[lid_] = own;
        local_barrier();
        const index32 following =
            named("following", select(to == runs.end, runs.middle,
                                      cuts_[metakern::min(lid_ + 1U, unsigned(l_.group) - 1)]));
        if_(following - own > to - from, [&] { atomic_or(disagree_[0], 1U); });
        local_barrier();
        const val<bool> in_place = named("in_place", disagree_[0] != 0U);
        const index32 left = select(in_place, metakern::min(from, runs.middle), own);
        const index32 left_end = select(in_place, metakern::min(to, runs.middle), following);
        merger stream(p_, read, {left, left_end, runs.middle + (from - left), runs.middle + (to - left_end)},
                      index32(unsigned(l_.piece) - 1));
        std::vector<leaves> items;
        for (unsigned k = 0; k < l_.items; ++k)
            items.push_back(stream.next());
        local_barrier();
        put_back(items);
    }

    void store() {
        for (unsigned k = 0; k < l_.items; ++k)
            if_(striped(k) < filled_, [&] { p_.store(first_ + striped(k), tile_.get(striped(k))); });
    }

    [[nodiscard]] const position& first() const { return first_; }
    [[nodiscard]] const index32& filled() const { return filled_; }
    [[nodiscard]] const index32& lid() const { return lid_; }

private:
    [[nodiscard]] index32 striped(unsigned k) const { return lid_ + k * unsigned(l_.group); }
    [[nodiscard]] index32 cut(unsigned ahead) const {
        return metakern::min((lid_ + ahead) * l_.items, filled_);
    }

    void put_back(const std::vector<leaves>& items) {
        for (unsigned k = 0; k < l_.items; ++k)
            tile_.set(lid_ * l_.items + k, items[k]);
        local_barrier();
    }

    sort_pass& p_;
    const layout& l_;
    position first_;
    index32 filled_, lid_;
    local_leaves tile_;
    local_span<std::uint32_t> cuts_, disagree_;
};

void sort_runs(const detail::sort_request& request, const detail::combiner& less, const layout& l,
               unsigned to) {
    sort_pass p(request, 0, to, &less);
    const position piece = argument(l.piece, "piece");
    const std::size_t pieces = divide_up(request.size, l.piece);
    p.c.launch("sort_runs", {l.items, l.tiled}, l.tiled ? pieces : divide_up(pieces, l.group), l.group, [&] {
        if (!l.tiled) {
            const auto sort_run = [&](const position& first, const position& count) {
                std::vector<leaves> items;
                for (unsigned k = 0; k < l.items; ++k)
                    items.push_back(held("item", p.load(first + select(k < count, k, 0U))));
                sort_in_registers(p, items, count);
                for (unsigned k = 0; k < l.items; ++k)
                    if_(k < count, [&] { p.store(first + k, items[k]); });
            };
            // The tests of a constant count fold away.
            return for_(global_id() * piece, metakern::min((global_id() + 1U) * piece, p.size), l.items,
                        [&](const position& first) {
                            if_(first + l.items <= p.size, [&] { sort_run(first, l.items); }).else_([&] {
                                sort_run(first, p.size - first);
                            });
                        });
        }
        shared_tile tile(p, l);
        tile.load([&](const index32& k) { return p.load(tile.first() + k); });
        tile.sort_own_items();
        for_(0U, unsigned(std::countr_zero(l.group)), [&](const index32& round) {
            const index32 begin = named("begin", (tile.lid() >> (round + 1U) << (round + 1U)) * l.items);
            const auto bound = [&](unsigned runs) {
                return named("bound", metakern::min(begin + (runs * l.items << round), tile.filled()));
            };
            tile.merge({bound(0), bound(1), bound(2)});
        });
        tile.store();
    });
    p.c.finish();
}

/// Merges each `span` elements, of which the first `left` are one run. A span is a whole number of pieces, or
/// the reverse, or all there is. Without a sort's layout, it merges two of the user's ranges.
void merge_pass(const detail::sort_request& request, const detail::combiner& less,
                const std::optional<layout>& sort_layout, unsigned from, std::size_t left,
                std::size_t span_size) {
    const bool two_ranges = !sort_layout;
    sort_pass p(request, from, 1 - from, &less, two_ranges);
    const layout l = sort_layout ? *sort_layout : choose_layout(request, p.c.plan());
    const std::size_t pieces = divide_up(request.size, l.piece);
    const position piece = argument(l.piece, "piece");
    const position left_size = argument(left, "left_size");
    const position pair_size = argument(span_size, "pair_size");
    const span<std::uint64_t> cuts(p.c.scratch("cuts", kind::uint64, pieces).node());
    const stamped_words disagreement = p.c.stamped(1);
    const auto stamp = [&] { return position(disagreement.stamp) << 32; };
    const auto cut_at = [&](const run_pair& runs, const position& cut) {
        return find_cut(
            p, [&](const any& i) { return p.load(i); }, [&](const any& i) { return p.load_right(i); },
            runs.parts(), cut);
    };
    const auto runs_at = [&](const position& i) {
        const position begin = named("begin", i - i % pair_size);
        return run_pair{begin, named("middle", metakern::min(begin + left_size, p.size)),
                        named("end", metakern::min(begin + pair_size, p.size))};
    };
    if (span_size > l.piece) {
        p.c.launch("find_cuts", {}, divide_up(pieces, l.group), l.group, [&] {
            const position first = named("first", global_id() * piece);
            if_(first < p.size, [&] {
                const run_pair runs = runs_at(first);
                const position last = named("last", metakern::min(first + piece, runs.end));
                const position own = cut_at(runs, first);
                cuts[global_id()] = own;
                if_(cut_at(runs, last) - own > last - first, [&] { disagreement.words[0] = stamp(); });
            });
        });
    }
    // The parts of both runs that make the output [first, last).
    const auto bounds_of = [&](const position& index, const run_pair& runs, const position& first,
                               const position& last) {
        const val<bool> in_place = named("in_place", disagreement.words[0] == stamp());
        const position begin = named(
            "from", select(first == runs.begin || in_place, metakern::min(first, runs.middle), cuts[index]));
        const position end = named(
            "to", select(last == runs.end || in_place, metakern::min(last, runs.middle), cuts[index + 1U]));
        return run_parts{begin, end, runs.middle + (first - begin), runs.middle + (last - end)};
    };
    p.c.launch("merge_runs", {l.items, l.tiled}, l.tiled ? pieces : divide_up(pieces, l.group), l.group, [&] {
        if (!l.tiled) {
            const position end = named("piece_end", metakern::min((global_id() + 1U) * piece, p.size));
            return for_(global_id() * piece, end, pair_size, [&](const position& first) {
                const run_pair runs = runs_at(first);
                const position last = named("last", metakern::min(end, runs.end));
                merge_serially(p, bounds_of(global_id(), runs, first, last), first, last);
            });
        }
        shared_tile tile(p, l);
        const run_parts bounds =
            bounds_of(group_id(), runs_at(tile.first()), tile.first(), tile.first() + tile.filled());
        const index32 left_count = named("left_count", index32(bounds[1] - bounds[0]));
        tile.load([&](const index32& k) {
            const val<bool> from_left = k < left_count;
            return p.load_either(from_left, select(from_left, bounds[0], bounds[2] - left_count) + k);
        });
        tile.merge({index32(0U), left_count, tile.filled()});
        tile.store();
    });
    p.c.finish();
}

} // namespace
} // namespace skeleton

bool detail::merging_is_quicker(const sort_request& request, std::size_t key_bytes) {
    const skeleton::layout l =
        skeleton::choose_layout(request, skeleton::schedule_of(*queue_choice::current()));
    return request.size <= l.run << (l.tiled ? 1 : key_bytes);
}

bool detail::order_reads_elements(const sort_request& request, combiner less) {
    skeleton::call c;
    c.record({kind::uint64, request.element}, [&](std::span<const handle> x) {
        return request.store(0, position(x[0]), x[1]), less(x[1], x[1]), handle{};
    });
    return c.prepare({1, request.size}, overlap::benign, false).updates_in_place;
}

void detail::merge_sort(const sort_request& request, combiner less) {
    if (request.size < 2)
        return;
    const skeleton::layout l =
        skeleton::choose_layout(request, skeleton::schedule_of(*queue_choice::current()));
    // The runs start on the side from which the last pass lands in the user's range.
    unsigned side = unsigned(std::bit_width(skeleton::divide_up(request.size, l.run) - 1)) % 2;
    sort_runs(request, less, l, side);
    for (std::size_t run = l.run; run < request.size; run *= 2, side = 1 - side)
        merge_pass(request, less, l, side, run, 2 * run);
}

void detail::merge_pair(const sort_request& request, std::size_t left, combiner less) {
    if (request.size != 0)
        skeleton::merge_pass(request, less, std::nullopt, 0, left, request.size);
}

} // namespace metakern
