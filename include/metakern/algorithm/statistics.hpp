#pragma once

/// @file
/// Each of these takes the options per_row, per_col and on_device. An image gives one result for each
/// channel. All but all_of and any_of throw on an empty range.

#include <metakern/algorithm/sums.hpp>

namespace metakern {

// Defines a result of two fields of one type, usable on the host and the device.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define METAKERN_RESULT_PAIR(name, one, two)                                                                 \
    template <class T>                                                                                       \
    struct name {                                                                                            \
        /** @{ As the reduction of this name gives it. */                                                    \
        T one, two;                                                                                          \
        /** @} */                                                                                            \
    };                                                                                                       \
    template <class T>                                                                                       \
    struct describe<name<T>> {                                                                               \
        static type get() {                                                                                  \
            static const type described = type::structure(                                                   \
                #name, std::array{field{#one, type_of<T>(), 0}, field{#two, type_of<T>(), sizeof(T)}},       \
                2 * sizeof(T));                                                                              \
            return described;                                                                                \
        }                                                                                                    \
    };                                                                                                       \
    template <class T, template <class> class Part>                                                          \
    struct detail::members<name<T>, Part> {                                                                  \
        explicit members(const handle& whole) : one(member(whole, 0)), two(member(whole, 1)) {}              \
        Part<T> one, two;                                                                                    \
    };
// NOLINTEND(bugprone-macro-parentheses)

/// What moments() returns.
METAKERN_RESULT_PAIR(moments_result, mean, variance)
/// What minmax() returns.
METAKERN_RESULT_PAIR(minmax_result, min, max)
#undef METAKERN_RESULT_PAIR

namespace detail {

template <class Accumulator, class R>
using mean_t = chosen_t<Accumulator, float_or_t<element_t<const R>, double>>;

} // namespace detail

/// The mean. Integers give a double.
template <class Accumulator = void, range R, reduce_option... Options>
auto mean(const R& r, const Options&... options) {
    return detail::summarise<detail::statistic::mean, detail::mean_t<Accumulator, R>>(r, options...);
}
METAKERN_FORMS(mean)

/// The variance of the population, in one pass that is stable under a large offset.
template <class Accumulator = void, range R, reduce_option... Options>
auto variance(const R& r, const Options&... options) {
    return detail::summarise<detail::statistic::variance, detail::mean_t<Accumulator, R>>(r, options...);
}
METAKERN_FORMS(variance)

/// mean() and variance() in one pass.
template <class Accumulator = void, range R, reduce_option... Options>
auto moments(const R& r, const Options&... options) {
    return detail::summarise<detail::statistic::moments, moments_result<detail::mean_t<Accumulator, R>>>(
        r, options...);
}
METAKERN_FORMS(moments)

/// The least element, or NaN if any is NaN.
template <range R, reduce_option... Options>
auto min(const R& r, const Options&... options) {
    return detail::summarise<detail::statistic::min, element_t<const R>>(r, options...);
}
METAKERN_FORMS(min)

/// The greatest element, or NaN if any is NaN.
template <range R, reduce_option... Options>
auto max(const R& r, const Options&... options) {
    return detail::summarise<detail::statistic::max, element_t<const R>>(r, options...);
}
METAKERN_FORMS(max)

/// min() and max() in one pass.
template <range R, reduce_option... Options>
auto minmax(const R& r, const Options&... options) {
    return detail::summarise<detail::statistic::minmax, minmax_result<element_t<const R>>>(r, options...);
}
METAKERN_FORMS(minmax)

/// The index of the first NaN, or else of the first least element. A whole matrix is counted row by row.
template <range R, reduce_option... Options>
auto argmin(const R& r, const Options&... options) {
    return detail::summarise<detail::statistic::argmin, std::size_t>(r, options...);
}
METAKERN_FORMS(argmin)

/// The index of the first NaN, or else of the first greatest element. A whole matrix is counted row by row.
template <range R, reduce_option... Options>
auto argmax(const R& r, const Options&... options) {
    return detail::summarise<detail::statistic::argmax, std::size_t>(r, options...);
}
METAKERN_FORMS(argmax)

/// Whether no element is zero or false.
template <range R, reduce_option... Options>
auto all_of(const R& r, const Options&... options) {
    return detail::summarise<detail::statistic::all_of, bool>(r, options...);
}

/// Whether `predicate` holds for every element.
template <range R, class Predicate, reduce_option... Options>
requires(!reduce_option<Predicate>) auto all_of(const R& r, const Predicate& predicate,
                                                const Options&... options) {
    return metakern::all_of(map(r, predicate), options...);
}
METAKERN_FORMS(all_of)

/// Whether some element is not zero or false.
template <range R, reduce_option... Options>
auto any_of(const R& r, const Options&... options) {
    return detail::summarise<detail::statistic::any_of, bool>(r, options...);
}

/// Whether `predicate` holds for some element.
template <range R, class Predicate, reduce_option... Options>
requires(!reduce_option<Predicate>) auto any_of(const R& r, const Predicate& predicate,
                                                const Options&... options) {
    return metakern::any_of(map(r, predicate), options...);
}
METAKERN_FORMS(any_of)

} // namespace metakern
