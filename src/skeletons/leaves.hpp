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

/// An array for each leaf of a type.
template <address_space Space>
class leaf_arrays {
public:
    /// `model` gives the leaves' types.
    leaf_arrays(std::string_view name, leaves model, std::size_t count) : model_(std::move(model)) {
        for (const any& leaf : model_) {
            const type t = type_of(leaf);
            arrays_.emplace_back(detail::declare_array(Space, t.is_bool() ? type(kind::uint8, t.lanes()) : t,
                                                       count, name, {}));
        }
    }

    [[nodiscard]] leaves get(const any& index) const {
        leaves values;
        for (std::size_t k = 0; k < arrays_.size(); ++k)
            values.push_back(cast(type_of(model_[k]), arrays_[k][index]));
        return values;
    }
    void set(const any& index, const leaves& values) const {
        for (std::size_t k = 0; k < arrays_.size(); ++k)
            arrays_[k][index] = values[k];
    }

private:
    leaves model_;
    std::vector<span<dynamic, Space>> arrays_;
};
using local_leaves = leaf_arrays<address_space::local>;
using private_leaves = leaf_arrays<address_space::private_>;

/// The leaves of a value of type `t` that is all zeros.
leaves zeros_of(type t);
/// `f` of each leaf.
leaves each_leaf(const leaves& values, detail::function_ref<any(const any&)> f);
/// Each leaf under a name, so that it is computed here and not where it is used.
leaves held(std::string_view name, const leaves& values);
/// The leaves as the lane of the warp `distance` below, or above, has them.
leaves shuffle_up(const leaves& values, unsigned distance);
leaves shuffle_down(const leaves& values, unsigned distance);
/// Scalars of equal types, lane by lane, as vectors.
leaves join_leaves(const std::vector<leaves>& lanes);

using leaves_op = detail::function_ref<leaves(const leaves&, const leaves&)>;

leaves choose(const any& condition, const leaves& if_true, const leaves& if_false);
/// Lanes first, first + step, ... of each leaf, `count` in all.
leaves lanes_from(const leaves& wide, unsigned first, unsigned step, unsigned count);
/// Folds the list pairwise, in order.
leaves fold_tree(std::vector<leaves> items, leaves_op op);
/// The same for packets of `lanes` lanes that follow one another, down to one scalar. `op` takes the lanes of
/// its operands.
leaves fold_in_order(std::vector<leaves> packets, unsigned lanes,
                     detail::function_ref<leaves(const leaves&, const leaves&, unsigned)> op);
/// team_reduce() on leaves.
leaves fold_team(const leaves& own, leaves_op op, const index32& team);

/// group_scan() on leaves: the fold before this work-item, and the total.
std::pair<leaves, leaves> scan_group(const leaves& own, leaves_op op);

/// The bits of the leaves in 32-bit words, and back. `model` gives the leaves' types.
std::vector<index32> to_words(const leaves& values);
leaves from_words(std::span<const index32> words, const leaves& model);

/// Scalar leaves as 64-bit words in memory, whatever their types. `model` gives those.
void store_words(const span<dynamic>& words, const position& index, const leaves& values);
leaves load_words(const span<dynamic>& words, const position& index, const leaves& model);

} // namespace metakern::skeleton
