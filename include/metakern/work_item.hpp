#pragma once

/// @file
/// A work-item's position, and how it cooperates with others.

#include <metakern/control.hpp>
#include <metakern/detail/functors.hpp>

namespace metakern {
namespace detail {

enum class query : std::uint8_t { global_id, local_id, group_id, global_size, local_size, group_count };
/// Dimension 3 stands for all three in one, for the local id and size.
handle work_item(query what, unsigned dimension, place where);
void barrier(bool global_memory, place where);

using combiner = function_ref<handle(const handle&, const handle&)>;
handle group_reduce(const handle& x, combiner op, const handle* team, place where);
std::array<handle, 3> group_scan(const handle& x, combiner op, place where);

template <class T, class Op>
auto as_combiner(const Op& op) {
    return
        [&op](const handle& a, const handle& b) { return convert_to<T>(generic(op)(val<T>(a), val<T>(b))); };
}

} // namespace detail

#define METAKERN_QUERY(name)                                                                                 \
    inline val<std::size_t> name(unsigned dimension = 0, place where = place::here()) {                      \
        return val<std::size_t>(                                                                             \
            detail::work_item(detail::query::name, dimension < 3 ? dimension : dimension + 1, where));       \
    }
/// This work-item's position in the grid, offset included.
METAKERN_QUERY(global_id)
/// This work-item's position in its group.
METAKERN_QUERY(local_id)
/// This group's position among the groups.
METAKERN_QUERY(group_id)
/// The grid's size as it was given, without padding.
METAKERN_QUERY(global_size)
/// The size of a group.
METAKERN_QUERY(local_size)
/// The number of groups.
METAKERN_QUERY(group_count)
#undef METAKERN_QUERY

/// This work-item's position in its group, counted through all dimensions.
inline val<std::size_t> local_linear_id(place where = place::here()) {
    return val<std::size_t>(detail::work_item(detail::query::local_id, 3, where));
}

/// Waits for the whole group, and makes its writes to local and global memory visible within it.
inline void barrier(place where = place::here()) {
    detail::barrier(true, where);
}

/// As barrier(), for local memory only.
inline void local_barrier(place where = place::here()) {
    detail::barrier(false, where);
}

/// Folds `x` over the group in the order of the work-items, and gives each the result. `op` must be
/// associative. Every work-item of the group must make the call.
template <expression X, class Op = std::plus<>, class T = detail::plain_t<X>>
val<T> group_reduce(const X& x, const Op& op = {}, place where = place::here()) {
    return val<T>(detail::group_reduce(detail::convert_to<T>(x), detail::as_combiner<T>(op), nullptr, where));
}

/// As group_reduce(), within each run of `team` work-items: a power of two that divides the group.
template <expression X, class Op = std::plus<>, class T = detail::plain_t<X>>
val<T> team_reduce(const X& x, const Op& op, const val<std::uint32_t>& team, place where = place::here()) {
    return val<T>(detail::group_reduce(detail::convert_to<T>(x), detail::as_combiner<T>(op),
                                       &team.metakern_node, where));
}

/// What group_scan() returns.
template <class T>
struct scanned {
    val<T> inclusive; ///< the fold up to and including this work-item
    val<T> exclusive; ///< the fold before this work-item; undefined in the first
    val<T> total;     ///< the fold of the whole group
};

/// Folds each prefix of the group, under the rules of group_reduce().
template <expression X, class Op = std::plus<>, class T = detail::plain_t<X>>
scanned<T> group_scan(const X& x, const Op& op = {}, place where = place::here()) {
    const auto folds = detail::group_scan(detail::convert_to<T>(x), detail::as_combiner<T>(op), where);
    return {val<T>(folds[0]), val<T>(folds[1]), val<T>(folds[2])};
}

/// The fold of `x` over the group's work-items up to and including this one.
template <expression X, class Op = std::plus<>, class T = detail::plain_t<X>>
val<T> group_inclusive_scan(const X& x, const Op& op = {}, place where = place::here()) {
    return metakern::group_scan(x, op, where).inclusive;
}

/// The fold of `init` and of `x` over the group's work-items before this one.
template <expression X, expression Init, class Op, class T = detail::plain_t<X>>
val<T> group_exclusive_scan(const X& x, const Init& init, const Op& op, place where = place::here()) {
    const val<T> before = metakern::group_scan(x, op, where).exclusive;
    return select(local_linear_id(where) == 0U, val<T>(init),
                  [&] { return val<T>(detail::generic(op)(val<T>(init), before)); });
}

} // namespace metakern
