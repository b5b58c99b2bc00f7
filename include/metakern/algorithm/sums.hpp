#pragma once

/// @file
/// Sums that do not overflow or drift. Each takes the options per_row, per_col, on_device and where(mask),
/// and an accumulator of your choice, as in `sum<double>(floats)`. An image gives one result for each
/// channel.

#include <metakern/algorithm/reduce.hpp>
#include <metakern/convert.hpp>

namespace metakern {

/// What sums() returns.
template <class Sum, class AbsSum, class SqrSum>
struct sums_result {
    Sum sum;        ///< as metakern::sum() gives it
    AbsSum abs_sum; ///< as metakern::abs_sum() gives it
    SqrSum sqr_sum; ///< as metakern::sqr_sum() gives it
};

template <class Sum, class AbsSum, class SqrSum>
struct describe<sums_result<Sum, AbsSum, SqrSum>> {
    static type get() {
        using R = sums_result<Sum, AbsSum, SqrSum>;
        static const type described =
            type::structure("sums_result",
                            std::array{field{"sum", type_of<Sum>(), offsetof(R, sum)},
                                       field{"abs_sum", type_of<AbsSum>(), offsetof(R, abs_sum)},
                                       field{"sqr_sum", type_of<SqrSum>(), offsetof(R, sqr_sum)}},
                            sizeof(R));
        return described;
    }
};

namespace detail {

template <class Sum, class AbsSum, class SqrSum, template <class> class Part>
struct members<sums_result<Sum, AbsSum, SqrSum>, Part> {
    explicit members(const handle& whole)
        : sum(member(whole, 0)), abs_sum(member(whole, 1)), sqr_sum(member(whole, 2)) {}
    Part<Sum> sum;
    Part<AbsSum> abs_sum;
    Part<SqrSum> sqr_sum;
};

template <class Chosen, class Default>
using chosen_t = std::conditional_t<std::is_void_v<Chosen>, Default, Chosen>;
template <class T, class ForIntegers>
using float_or_t = std::conditional_t<std::is_floating_point_v<T>, T, ForIntegers>;

template <class T>
using number_sum_t = float_or_t<T, std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;

template <class T>
struct summed {
    using type = with_lanes_t<number_sum_t<lane_t<T>>, lane_count<T>>;
};
template <number... T>
struct summed<std::tuple<T...>> {
    using type = std::tuple<number_sum_t<T>...>;
};
template <class T>
using sum_t = typename summed<T>::type;
template <class T>
using abs_sum_t = float_or_t<T, std::uint64_t>;
template <class T>
using sqr_sum_t = float_or_t<T, std::conditional_t<(sizeof(T) <= 2), std::uint64_t, double>>;

} // namespace detail

/// The sum. Integers are summed in 64 bits. Vecs and tuples of numbers give a sum for each part, in one pass.
template <class Accumulator = void, range R, reduce_option... Options>
auto sum(const R& r, const Options&... options) {
    using result = detail::chosen_t<Accumulator, detail::sum_t<element_t<const R>>>;
    if constexpr (detail::lane_count<result> != 1 || detail::tuple_like<result>)
        return detail::reduce_range<detail::statistic::sum, result>(detail::as_range(r), nullptr, true,
                                                                    nullptr, options...);
    else
        return detail::summarise<detail::statistic::sum, result>(r, options...);
}
METAKERN_FORMS(sum)

/// The sum of magnitudes. Integers give a uint64_t.
template <class Accumulator = void, range R, reduce_option... Options>
auto abs_sum(const R& r, const Options&... options) {
    using result = detail::chosen_t<Accumulator, detail::abs_sum_t<element_t<const R>>>;
    return detail::summarise<detail::statistic::abs_sum, result>(r, options...);
}
METAKERN_FORMS(abs_sum)

/// The sum of squares: an exact uint64_t for 8- and 16-bit integers, and a double for wider ones.
template <class Accumulator = void, range R, reduce_option... Options>
auto sqr_sum(const R& r, const Options&... options) {
    using result = detail::chosen_t<Accumulator, detail::sqr_sum_t<element_t<const R>>>;
    return detail::summarise<detail::statistic::sqr_sum, result>(r, options...);
}
METAKERN_FORMS(sqr_sum)

/// sum(), abs_sum() and sqr_sum() in one pass.
template <class Accumulator = void, range R, reduce_option... Options>
auto sums(const R& r, const Options&... options) {
    using T = element_t<const R>;
    using result = sums_result<detail::chosen_t<Accumulator, detail::sum_t<T>>,
                               detail::chosen_t<Accumulator, detail::abs_sum_t<T>>,
                               detail::chosen_t<Accumulator, detail::sqr_sum_t<T>>>;
    return detail::summarise<detail::statistic::sums, result>(r, options...);
}
METAKERN_FORMS(sums)

/// The sum of a[i] * b[i]. Integers are multiplied and summed in 64 bits.
template <class Accumulator = void, range A, range B, reduce_option... Options>
auto dot(const A& a, const B& b, const Options&... options) {
    using X = detail::sum_t<element_t<const A>>;
    using Y = detail::sum_t<element_t<const B>>;
    using widened =
        std::conditional_t<std::is_integral_v<X> && std::is_integral_v<Y> && !std::is_same_v<X, Y>,
                           std::int64_t, std::common_type_t<X, Y>>;
    using result = detail::chosen_t<Accumulator, widened>;
    return sum<result>(
        map(a, b, [](const auto& x, const auto& y) { return cast<result>(x) * cast<result>(y); }),
        options...);
}
METAKERN_FORMS(dot)

/// The number of elements for which `predicate` holds.
template <range R, class Predicate, reduce_option... Options>
auto count_if(const R& r, const Predicate& predicate, const Options&... options) {
    return sum(cast<bool>(map(r, predicate)), options...);
}
METAKERN_FORMS(count_if)

} // namespace metakern
