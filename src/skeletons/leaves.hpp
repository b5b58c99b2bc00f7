#pragma once

// Operations on values that have been taken apart.

#include "skeletons/tuning.hpp"

#include <deque>

namespace metakern::skeleton {

/// A variable for each leaf.
class variables {
public:
    variables(std::string_view name, const leaves& initial);
    [[nodiscard]] leaves get() const { return {each_.begin(), each_.end()}; }
    void set(const leaves& values) { std::copy(values.begin(), values.end(), each_.begin()); }

private:
    std::deque<var<dynamic>> each_; // a vector would declare them again as it grew
};

using leaves_op = detail::function_ref<leaves(const leaves&, const leaves&)>;

leaves choose(const any& condition, const leaves& if_true, const leaves& if_false);
/// Lanes first, first + step, ... of each leaf, `count` in all.
leaves lanes_from(const leaves& wide, unsigned first, unsigned step, unsigned count);
/// Folds the list pairwise, in order.
leaves fold_tree(std::vector<leaves> items, leaves_op op);
/// team_reduce() on leaves; with no team, across the group.
leaves fold_team(const leaves& own, leaves_op op, const index32* team);

/// Scalar leaves as 64-bit words in memory, whatever their types. `model` gives those.
void store_words(const span<dynamic>& words, const position& index, const leaves& values);
leaves load_words(const span<dynamic>& words, const position& index, const leaves& model);

} // namespace metakern::skeleton
