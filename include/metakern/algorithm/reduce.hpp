#pragma once

#include <metakern/matrix.hpp>
#include <metakern/scalar.hpp>
#include <metakern/work_item.hpp>

namespace metakern {

/// The type of `on_device`.
inline constexpr struct on_device_t {
} on_device; ///< as a reduction's option: leave the result on the device, and do not wait

/// See where().
template <class View>
struct masked_by {
    View mask; ///< not zero where an element counts
};

/// As an option of the sums: count only the elements, or pixels, where `mask` is not zero.
template <range Mask>
auto where(const Mask& mask) {
    return masked_by<detail::view_t<const Mask>>{detail::view_of(mask)};
}

/// See commutative().
template <class Op>
struct commutative_op {
    [[no_unique_address]] Op op; ///< a copy of the operator
    /// `op(a, b)`.
    auto operator()(const auto& a, const auto& b) const { return detail::generic(op)(a, b); }
};

/// Promises that `op(a, b)` equals `op(b, a)`, which lets a reduction take a faster order.
template <class Op>
commutative_op<Op> commutative(const Op& op) {
    return {op};
}

namespace detail {

template <class T>
inline constexpr bool is_mask = false;
template <class View>
inline constexpr bool is_mask<masked_by<View>> = true;
template <class Option, class... Options>
inline constexpr bool has_option = (std::is_same_v<Option, Options> || ...);

template <class Op, class T>
inline constexpr bool adds_numbers = number<T>&& is_standard<Op, std::plus, T>;
template <class Op>
inline constexpr bool is_commutative = false;
template <class Op>
inline constexpr bool is_commutative<commutative_op<Op>> = true;

} // namespace detail

/// per_row, per_col, on_device or where(mask).
template <class T>
concept reduce_option = detail::has_option<T, axis<true>, axis<false>, on_device_t> || detail::is_mask<T>;

namespace detail {

enum class statistic : std::uint8_t {
    fold,
    sum,
    abs_sum,
    sqr_sum,
    sums,
    mean,
    variance,
    moments,
    min,
    max,
    minmax,
    argmin,
    argmax,
    all_of,
    any_of
};
enum class segments : std::uint8_t { whole, rows, cols };

/// A reduction, for the reduce skeleton.
struct reduce_request {
    statistic what;
    segments over;
    shape extent;
    unsigned channels;
    type result;
    function_ref<handle(const position& row, const position& col)> element;
    /// For statistic::fold.
    const combiner* op = nullptr;
    bool commutes = true;
    /// A value of the result's type that is folded in first, if any.
    const void* init = nullptr;
};

/// Leaves a result for each segment and channel in `host` or, where that is null, in the returned memory.
region run_reduction(const reduce_request& request, void* host);

/// Element (row, col) of `in`, or zero where the mask leaves it out.
template <class In, class Option>
auto apply_mask(const val<typename In::value_type>& x, const In& in, const Option& option,
                const position& row, const position& col) {
    using T = typename In::value_type;
    if constexpr (is_mask<Option>) {
        constexpr std::size_t channels = scalars_per_pixel<In>;
        using Mask = decltype(option.mask);
        const position pixel = channels == 1 ? col : col / literal(channels);
        if constexpr (rank_of<In> == 2 && rank_of<Mask> == 1)
            return select(load_at(option.mask, row * metakern::argument(in.cols(), "width") + pixel), x,
                          literal(T{}));
        else if constexpr (rank_of<In> == 1)
            return select(load_at(option.mask, pixel), x, literal(T{}));
        else
            return select(load_at(option.mask, row, pixel), x, literal(T{}));
    } else {
        return x;
    }
}

template <class In, class Option>
void check_mask(const In& in, const Option& option) {
    if constexpr (is_mask<Option> && rank_of<In> == 2) {
        if constexpr (rank_of<decltype(option.mask)> == 2)
            common_shape({in.rows(), in.cols()}, shape_of(option.mask));
        else
            common_shape({1, in.rows() * in.cols()}, {1, option.mask.size()});
    } else if constexpr (is_mask<Option>) {
        common_shape({1, in.size()}, {1, option.mask.size()});
    }
}

/// Runs a reduction and shapes its result as the options and the channels of `in` ask.
template <statistic What, class Result, class In, class... Options>
auto reduce_range(const In& in, const combiner* op, bool commutes, const Result* init,
                  const Options&... options) {
    constexpr bool by_row = has_option<axis<true>, Options...>;
    constexpr bool by_col = has_option<axis<false>, Options...>;
    constexpr unsigned channels = scalars_per_pixel<In>;
    static_assert(!(by_row && by_col), "metakern: choose one of per_row and per_col");
    static_assert(rank_of<In> == 2 || !(by_row || by_col),
                  "metakern: per_row and per_col need a matrix: view the vector with mk::as_matrix");
    static_assert(
        !(is_mask<Options> || ...) || (What >= statistic::sum && What <= statistic::sums),
        "metakern: where(mask) serves the sums, dot and count_if: for this reduction, fill the gaps "
        "with mk::select");
    (check_mask(in, options), ...);
    const auto element = [&](const position& row, const position& col) {
        auto x = load_at(in, row, col);
        ((x = apply_mask(x, in, options, row, col)), ...);
        return x.metakern_node;
    };
    const segments over = by_row ? segments::rows : by_col ? segments::cols : segments::whole;
    const reduce_request request{What,    over, joint_shape(in), channels, metakern::type_of<Result>(),
                                 element, op,   commutes,        init};
    if constexpr (by_row || by_col || has_option<on_device_t, Options...>) {
        vector<Result> results(run_reduction(request, nullptr));
        if constexpr ((by_row || by_col) && channels_of<In> != 0) {
            const std::size_t count = results.size() / channels;
            return matrix<Result>(count, channels, std::move(results));
        } else if constexpr (by_row || by_col || channels_of<In> != 0) {
            return results;
        } else {
            return scalar<Result>(std::move(results));
        }
    } else {
        std::array<Result, channels> results{};
        run_reduction(request, results.data());
        if constexpr (channels_of<In> != 0)
            return results;
        else
            return results[0];
    }
}

/// A built-in reduction of a range of numbers.
template <statistic What, class Result, class R, class... Options>
auto summarise(const R& r, const Options&... options) {
    static_assert(number<element_t<const R>>,
                  "metakern: this reduction takes numbers: mk::map the elements to one, or use mk::reduce");
    return reduce_range<What, Result>(as_range(r), nullptr, true, nullptr, options...);
}

/// `r` with elements of type T.
template <class T, class R>
decltype(auto) converted(const R& r) {
    if constexpr (std::is_same_v<T, element_t<const R>>)
        return as_range(r);
    else
        return lazy([](const auto& x) { return val<T>(x); }, r);
}

template <class T, class Op>
auto traced_op(const Op& op) {
    return [&op](const handle& a, const handle& b) {
        return convert_to<T>(detail::invoke(op, val<T>(a), val<T>(b)));
    };
}

} // namespace detail

/// Folds `init` and the elements of `r`, in order, in their common type. `op` must be associative.
template <range R, storable Init, class Op, reduce_option... Options>
requires(!reduce_option<Op>) auto reduce(const R& r, const Init& init, const Op& op,
                                         const Options&... options) {
    using T = detail::common_t<element_t<const R>, Init>;
    const T first = static_cast<T>(init);
    if constexpr (detail::adds_numbers<Op, T> && !std::is_same_v<T, bool>) {
        return detail::reduce_range<detail::statistic::sum>(detail::as_range(r), nullptr, true, &first,
                                                            options...);
    } else {
        const auto traced = detail::traced_op<T>(op);
        const detail::combiner combine(traced);
        return detail::reduce_range<detail::statistic::fold>(detail::converted<T>(r), &combine,
                                                             detail::is_commutative<Op>, &first, options...);
    }
}

/// `init` plus the elements of `r`, in their common type.
template <range R, storable Init, reduce_option... Options>
auto reduce(const R& r, const Init& init, const Options&... options) {
    return metakern::reduce(r, init, std::plus<>{}, options...);
}
METAKERN_FORMS(reduce)

} // namespace metakern
