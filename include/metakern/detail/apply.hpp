#pragma once

// One dispatch for every operator and maths function: lazily over ranges, traced on device values, and at
// once on host values. An Op has `host`, which also fixes the result type, and `record`.

#include <metakern/tuple.hpp>

namespace metakern {
namespace detail {

struct range_tag {};

} // namespace detail

/// A vector, matrix, device scalar, view or lazy expression.
template <class R>
concept device_range = std::is_base_of_v<detail::range_tag, std::remove_cvref_t<R>>;

/// Anything that the library's operators and maths functions take.
template <class T>
concept operand = expression<T> || device_range<T>;

namespace detail {

template <class F, class... Operands>
auto lazy(const F& f, const Operands&... inputs);

template <unsigned... N>
inline constexpr unsigned largest = [] {
    unsigned most = 0;
    ((most = N > most ? N : most), ...);
    return most;
}();

template <class... T>
inline constexpr unsigned widest = largest<1, lane_count<T>...>;

template <class Op, class... T>
concept applies = (number<lane_t<T>> && ...) &&
                  ((lane_count<T> == 1 || lane_count<T> == widest<T...>)&&...) && requires(lane_t<T>... x) {
    Op::host(x...);
};

template <class Op, class... T>
using result_t = with_lanes_t<decltype(Op::host(lane_t<T>{}...)), widest<T...>>;

template <class Op>
struct applied;

template <class Op, class... A>
auto apply(const A&... a) {
    if constexpr (!(metakern::operand<A> && ...)) {
        static_assert(never<Op>, "metakern: an operand is no number, device value or device range: copy host "
                                 "containers into an mk::vector first");
        return val<dynamic>();
    } else if constexpr ((device_range<A> || ...) && !on_device<A...>) {
        return lazy(applied<Op>{}, a...);
    } else if constexpr (!(expression<A> && ...)) {
        static_assert(never<Op>, "metakern: a whole range cannot meet a device value: index it, as in r[i]");
        return val<dynamic>();
    } else if constexpr (any_dynamic<A...>) {
        return val<dynamic>(Op::record(lowered(a)...));
    } else if constexpr (!applies<Op, plain_t<A>...>) {
        static_assert(never<Op>, "metakern: this operation does not take these types: convert with mk::cast, "
                                 "pick a struct's field, or match the lanes (for a float's %, use mk::fmod)");
        return val<dynamic>();
    } else if constexpr (on_device<A...>) {
        return val<result_t<Op, plain_t<A>...>>(Op::record(lowered(a)...));
    } else if constexpr (widest<plain_t<A>...> == 1) {
        return Op::host(static_cast<plain_t<A>>(a)...);
    } else {
        result_t<Op, plain_t<A>...> result{};
        for (unsigned lane = 0; lane < widest<plain_t<A>...>; ++lane)
            result[lane] = Op::host(lane_at<plain_t<A>>(a, lane)...);
        return result;
    }
}

template <class Op>
struct applied {
    auto operator()(const auto&... a) const { return detail::apply<Op>(a...); }
};

/// Whether the library's operators, rather than the language's, serve a T.
template <class T>
concept overloaded = device_value<T> || device_range<T> ||(lane_count<T> > 1);

} // namespace detail
} // namespace metakern
