#pragma once

#include <metakern/algorithm/scan.hpp>
#include <metakern/algorithm/statistics.hpp>

#include <bit>

namespace metakern {
namespace detail {

/// `compare`, but std::less and std::greater put NaNs last, as sort() does.
template <class Compare, class A, class B>
val<bool> ordered(const Compare& compare, const val<A>& a, const val<B>& b) {
    constexpr bool ascends = is_standard<Compare, std::less, B>;
    if constexpr ((ascends || is_standard<Compare, std::greater, B>)&&number<A> &&
                  std::is_floating_point_v<B>) {
        constexpr bool converts =
            !is_standard<Compare, std::less, void> && !is_standard<Compare, std::greater, void>;
        const val<std::conditional_t<converts, B, std::common_type_t<A, B>>> x = a;
        return !((ascends ? x >= b : x <= b) || isnan(x));
    } else {
        return detail::invoke(compare, a, b);
    }
}

/// Sets out[i] to the first position in `sorted` whose element is not `before(element, values[i])`.
template <class Sorted, class Values, class Out, class Before>
void bisect(std::string_view name, const Sorted& sorted, const Values& values, Out&& out,
            const Before& before) {
    const std::size_t size = sorted.size();
    transform_ranges(
        name,
        [&](const auto& x) {
            // Every search takes as many turns, so a CPU can run many side by side and overlap their loads.
            const position last = metakern::argument(size - 1, "last");
            const unsigned turns = size == 0 ? 0 : unsigned(std::bit_width(size - 1)) + 1;
            var<std::size_t> low("low", literal(0U));
            for_(literal(0U), metakern::argument(turns, "turns"), [&](const val<unsigned>& turn) {
                const position candidates = (last >> turn) + literal(1U);
                const position half = named("half", metakern::max(candidates >> literal(1), literal(1U)));
                // In a variable, since a load that `&&` might guard could not be widened.
                const var<loaded_t<Sorted>> element("element", load_at(sorted, low + (half - literal(1U))));
                low += select(before(val<loaded_t<Sorted>>(element), x), half, literal(0U));
            });
            return position(low);
        },
        out, values);
}

} // namespace detail

/// The index of the first element for which `predicate` holds, or the size if there is none.
template <range R, class Predicate>
std::size_t find_if(const R& r, const Predicate& predicate) {
    const auto& in = detail::as_range(r);
    const std::size_t n = in.size();
    return n == 0 ? 0 : metakern::min(map(counting(n), [&](const position& i) {
        return select(detail::invoke(predicate, detail::load_at(in, i)), i, n);
    }));
}
METAKERN_FORMS(find_if)

/// Whether two ranges have one shape, and equal elements.
template <range A, range B, class Equal = std::equal_to<>>
bool equal(const A& a, const B& b, const Equal& same = {}) {
    return detail::shape_of(detail::as_range(a)) == detail::shape_of(detail::as_range(b)) &&
           metakern::all_of(map(a, b, same));
}
METAKERN_SECOND_PAIR(equal)
/// The same for two iterator pairs, which may differ in length.
template <class View, class Other, class Second, class SecondEnd, class... Rest>
bool equal(const iterator<View>& first, const iterator<Other>& last, iterator<Second> second,
           iterator<SecondEnd> second_last, Rest&&... rest) {
    return metakern::equal(subrange(first, last), subrange(second, second_last), rest...);
}
METAKERN_FORMS(equal)

/// Whether sort() with the same comparator would leave `r` as it is.
template <range R, class Compare = std::less<>>
bool is_sorted(const R& r, const Compare& compare = {}) {
    return !metakern::any_of(
        detail::with_previous(r, [&](const position& i, const auto& previous, const auto& x) {
            return i != literal(0U) && detail::ordered(compare, x, previous);
        }));
}
METAKERN_FORMS(is_sorted)

/// Sets out[i] to the first index at which values[i] could be inserted into `sorted`.
template <range Sorted, range Values, detail::destination Out, class Compare = std::less<>>
void lower_bound(const Sorted& sorted, const Values& values, Out&& out, const Compare& compare = {}) {
    detail::bisect("lower_bound", detail::as_range(sorted), detail::as_range(values), detail::as_output(out),
                   [&](const auto& element, const auto& x) { return detail::ordered(compare, element, x); });
}
METAKERN_SECOND_PAIR(lower_bound)
METAKERN_FORMS_WITH(lower_bound, unchanged)

/// Sets out[i] to the last index at which values[i] could be inserted into `sorted`.
template <range Sorted, range Values, detail::destination Out, class Compare = std::less<>>
void upper_bound(const Sorted& sorted, const Values& values, Out&& out, const Compare& compare = {}) {
    detail::bisect("upper_bound", detail::as_range(sorted), detail::as_range(values), detail::as_output(out),
                   [&](const auto& element, const auto& x) { return !detail::ordered(compare, x, element); });
}
METAKERN_SECOND_PAIR(upper_bound)
METAKERN_FORMS_WITH(upper_bound, unchanged)

} // namespace metakern
