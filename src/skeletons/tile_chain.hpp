#pragma once

// The core of the scan skeleton: gives each tile the fold of all tiles before it, in one of three ways.
//
// - NVIDIA: one pass. A tile publishes its own total, looks back for the nearest tile that has published
//   its prefix, and folds forward from there. Floats fold from the left, wherever that starts, and so give
//   the same bits on every run.
// - A CPU with a fence: one pass. Work-items draw cache-sized tiles in order, and each waits for the tile
//   before.
// - Elsewhere, where OpenCL promises no progress to a waiting group: one launch for the totals, a scan of
//   those, and another launch for the results.

#include "skeletons/leaves.hpp"

#include <optional>

namespace metakern::skeleton {

/// A fold that may be of nothing. Its value is then some other valid one, so that an operator can safely be
/// given it.
struct prefix {
    leaves value;
    val<bool> exists;
};

class tile_chain {
public:
    using work = detail::function_ref<void(const position& tile)>;

    /// `op` folds values of type `total`; `recorded_op` is it on this call's tape. `init` comes before the
    /// first tile.
    tile_chain(call& c, std::size_t tiles, type total, detail::combiner op, const fragment& recorded_op,
               const void* init);

    /// Launches `body` for each tile, with a group of the schedule's kind. A CPU uses at most `most_cores`.
    void launch(std::string_view name, std::uint64_t variant, std::size_t group_size, work body,
                std::size_t most_cores = SIZE_MAX);

    // Inside `body`:

    /// Takes the tile's total, which every work-item holds, and returns what comes before the tile. If it
    /// returns nothing, `body` has no more to do in this launch.
    [[nodiscard]] std::optional<prefix> exchange(const position& tile, const leaves& total) const;

    [[nodiscard]] leaves fold(const leaves& a, const leaves& b, unsigned lanes = 1) const {
        return c_.apply(recorded_op_, {a, b}, lanes);
    }
    [[nodiscard]] leaves extend(const prefix& a, const leaves& b, unsigned lanes = 1) const {
        return choose(a.exists, fold(a.value, b, lanes), b);
    }
    [[nodiscard]] prefix join(const prefix& a, const prefix& b) const {
        return {choose(b.exists, extend(a, b.value), a.value), a.exists || b.exists};
    }
    [[nodiscard]] const position& tiles() const { return tile_count_; }

    /// If set, tells a total that keeps its own floats whatever is folded in before it.
    val<bool> (*restarts)(const leaves& total) = nullptr;

private:
    enum class status : std::uint32_t { own_total, through };

    [[nodiscard]] prefix start(const leaves& total) const;
    void publish(const position& tile, status of, const leaves& value) const;
    /// The value, and its stamp less this call's: a status, or more if it is not whole yet.
    [[nodiscard]] std::pair<leaves, index32> peek(const position& tile, const leaves& model) const;
    [[nodiscard]] unsigned window_rounds() const;
    /// For the first warp. Its first lane gets the result.
    [[nodiscard]] leaves look_back(const position& tile, const leaves& total) const;
    [[nodiscard]] leaves wait_for_previous(const position& tile, const leaves& total) const;
    void scan_totals() const;

    call& c_;
    std::size_t tiles_;
    type total_;
    detail::combiner op_;
    fragment recorded_op_;
    std::optional<any> init_;
    position tile_count_;
    bool one_pass_;
    bool summing_ = false;
    std::optional<stamped_words> states_;
    detail::region totals_memory_;
    std::optional<span<dynamic>> totals_;
};

/// The fold of `own` over the lanes of a warp, up to and with this `lane`.
leaves scan_warp(const tile_chain& chain, const index32& lane, leaves own);

/// Given each team's total in its last work-item, returns what comes before the team in the group, and the
/// group's total. A team is a warp where the device has them, else one work-item.
std::pair<prefix, leaves> scan_teams(const tile_chain& chain, const schedule& plan, std::size_t group_size,
                                     const leaves& team_total);

/// The same, given each work-item's total, and for each work-item.
std::pair<prefix, leaves> scan_work_items(const tile_chain& chain, const schedule& plan,
                                          std::size_t group_size, const leaves& own);

/// Item k of `count` is the fragment at position `at(k)`. If the tile is `whole`, each `lanes` of them are
/// consecutive, and read as a packet. Otherwise the last position stands in for those past `size`.
std::deque<variables> load_items(call& c, const fragment& element, unsigned count, unsigned lanes,
                                 const val<bool>& whole, const position& size,
                                 detail::function_ref<position(unsigned)> at);

} // namespace metakern::skeleton
