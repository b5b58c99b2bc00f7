#pragma once

#include <metakern/algorithm/forms.hpp>

namespace metakern {
namespace detail {

enum class overlap : std::uint8_t {
    resolve, ///< an input that an output overlaps is read from a copy
    benign,  ///< no two positions touch the same element
    /// As resolve, where a position is written only after it and all before it were read, or not at all
    compacts,
    /// The same, where the output is the input, so that an element is only ever overwritten by itself or a
    /// later one
    compacts_itself,
};

/// The map skeleton: runs `body(row, col)` on the device at each position of `extent`.
void map_positions(std::string_view name, shape extent, overlap handling,
                   function_ref<void(const position&, const position&)> body);

/// Writes `element(row, col)` to each position of `extent` in `out`. A vector takes a matrix row by row, and
/// a matrix a vector.
template <unsigned Rank, class Out, class Element>
void generate(std::string_view name, shape extent, Out& out, const Element& element) {
    if constexpr (rank_of<Out> == 2 && Rank != 1) {
        extent = Rank == 0 ? shape_of(out) : common_shape(extent, shape_of(out));
    } else if constexpr (rank_of<Out> == 2) {
        common_shape(extent, {1, out.size()});
        extent = shape_of(out);
    } else if constexpr (Rank == 0) {
        extent = {1, out.size()};
    } else {
        check_definite(extent);
        check_room(extent.size(), out.size());
    }
    map_positions(name, extent, overlap::resolve, [&](const position& row, const position& col) {
        if constexpr (rank_of<Out> == 2 && Rank == 1)
            store_at(out, row, col, element(row, row * metakern::argument(extent.cols, "width") + col));
        else if constexpr (rank_of<Out> != 2 && Rank == 2)
            store_at(out, row * metakern::argument(extent.cols, "width") + col, element(row, col));
        else
            store_at(out, row, col, element(row, col));
    });
}

template <class F, class Out, class... In>
void transform_ranges(std::string_view name, const F& f, Out&& out, const In&... in) {
    generate<joint_rank<In...>>(name, joint_shape(in...), out, [&](const position& row, const position& col) {
        return std::apply([&](const auto&... x) { return detail::invoke(f, x...); },
                          std::tuple<val<loaded_t<In>>...>{load_at(in, row, col)...});
    });
}

} // namespace detail

/// `transform(in..., out, f)` sets out[i] = f(in[i]...). The inputs have one shape, and `out` has room for
/// them.
template <range First, class... Rest>
requires(sizeof...(Rest) >= 2) void transform(const First& first, Rest&&... rest) {
    const auto run = [](const auto& f, auto&... ranges) {
        detail::with_last_first(
            [&](auto& out, const auto&... in) {
                detail::transform_ranges("transform", f, detail::as_output(out), detail::as_range(in)...);
            },
            ranges...);
    };
    detail::with_last_first(run, first, rest...);
}
METAKERN_FORMS(transform)

/// Runs `f(r[i])` on the device for its stores and atomics, in no set order.
template <range R, class F>
void for_each(const R& r, const F& f) {
    const auto& in = detail::as_range(r);
    detail::map_positions("for_each", detail::joint_shape(in), detail::overlap::resolve,
                          [&](const position& row, const position& col) {
                              const auto x = detail::load_at(in, row, col);
                              const detail::number_mode mode(std::is_empty_v<F>);
                              f(x);
                          });
}
METAKERN_FORMS(for_each)

} // namespace metakern
