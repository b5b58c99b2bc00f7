#pragma once

// The reduce skeleton. It folds along rows (a vector is one row, and a whole matrix goes on from row to row)
// or down columns. Where a segment is cut into parts, their totals go to scratch memory and are merged in
// order.

#include "skeletons/reducer.hpp"

namespace metakern::skeleton {

/// A reduction as the host knows it on every call.
struct reduction {
    call& c;
    std::string_view name;
    reducer_recipe recipe;
    fragment element;
    const traits& found;
    shape extent; ///< in pixels
    unsigned channels;
    bool commutes;
    bool whole;
    position count; ///< of the elements in a segment
    span<dynamic> results;

    /// What of the above a kernel bakes in, beyond the tape.
    [[nodiscard]] std::uint64_t variant() const {
        return std::uint64_t(recipe.what) | channels << 8U | unsigned(commutes) << 12U |
               unsigned(whole) << 13U | unsigned(extent.rows == 1) << 14U | unsigned(recipe.is_vast) << 15U;
    }
    [[nodiscard]] std::size_t total_bytes() const { return 8 * channels * total_scalars(recipe); }
    [[nodiscard]] span<dynamic> partials(std::size_t totals) const {
        return c.scratch("partials", kind::uint64, totals * total_bytes() / 8);
    }
};

/// A reduction inside a kernel's body.
class folding {
public:
    explicit folding(const reduction& job)
        : job_(job), rules_(make_reducer(job.c, job.recipe, job.channels)) {}

    const reducer* operator->() const { return rules_.get(); }
    /// The scalar block of `count` packets of `lanes` pixels, from `col` on in a row of `cols` pixels.
    [[nodiscard]] leaves block(const position& row, const position& col, unsigned count, unsigned lanes,
                               const position& cols) const;
    void add(variables& total, const leaves& block) const {
        total.set(rules_->merge(total.get(), rules_->promote(block), 1));
    }

    [[nodiscard]] leaves merge_team(const leaves& total, const index32& team) const;
    /// Merges partials [first, first + count) in order. `rank` and `team` share them out.
    [[nodiscard]] leaves merge_partials(const span<dynamic>& partials, const position& first,
                                        const position& count, const position& rank,
                                        const index32& team) const;
    void store_result(const position& segment, const leaves& total) const;

private:
    [[nodiscard]] std::vector<leaves> lift_packets(const position& row, const position& first,
                                                   unsigned offset, unsigned lanes) const;
    [[nodiscard]] leaves split_channels(const std::vector<leaves>& packets, unsigned lanes) const;

    const reduction& job_;
    std::unique_ptr<reducer> rules_;
};

void reduce_rows_on_cpu(const reduction& job);
void reduce_rows_on_gpu(const reduction& job);
void reduce_columns(const reduction& job);

/// Merges `parts` consecutive partials for each segment, and stores the results.
void merge_parts(const reduction& job, span<dynamic> partials, std::size_t segments, std::size_t parts);

/// The end of a reduction to one segment by several groups. Where the device has a fence, the last group to
/// finish merges all totals, which saves a launch.
class single_result {
public:
    single_result(const reduction& job, std::size_t groups);
    /// In the kernel: hands in this group's total, which every work-item holds.
    void publish(const folding& rules, const leaves& total) const;
    /// After the launch.
    void complete() const;

private:
    const reduction& job_;
    std::size_t groups_;
    span<dynamic> partials_;
    span<std::uint32_t> counter_;
};

} // namespace metakern::skeleton
