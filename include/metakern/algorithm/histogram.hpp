#pragma once

#include <metakern/algorithm/reduce.hpp>
#include <metakern/math.hpp>

namespace metakern {
namespace detail {

/// Counts, as uint64, how often `bin` gives each number below `bins`.
region count_bins(shape extent, std::size_t bins,
                  function_ref<handle(const position& row, const position& col)> bin);

} // namespace detail

/// Sets counts[k] to the number of elements that equal k. Elements with no such bin are not counted.
template <range R, detail::destination Counts>
void histogram(const R& r, Counts&& counts) {
    static_assert(std::is_integral_v<element_t<const R>>,
                  "metakern: give the bins' range, as in histogram(r, counts, low, high)");
    const auto& in = detail::as_range(r);
    auto&& out = detail::as_output(counts);
    const auto bin = [&](const position& row, const position& col) {
        return position(detail::load_at(in, row, col)).metakern_node;
    };
    metakern::copy(vector<std::uint64_t>(detail::count_bins(detail::joint_shape(in), out.size(), bin)), out);
}

/// The same for bins of equal width that cover [low, high).
template <range R, detail::destination Counts, number Bound>
void histogram(const R& r, Counts&& counts, Bound low, Bound high) {
    using T = element_t<const R>;
    using real = std::conditional_t<std::is_same_v<std::common_type_t<T, Bound>, float>, float, double>;
    const std::size_t bins = detail::as_output(counts).size();
    const real first = real(low);
    const real last = real(high);
    if (!(first < last) || !std::isfinite(last - first))
        detail::fail("a histogram needs finite bounds with low < high");
    // A power of two keeps the product from overflowing, and changes no rounding.
    const real scale = std::isfinite((last - first) * real(bins)) ? 1 : real(0x1p-64);
    const auto bin = [=](const val<real>& x) {
        const position inside =
            metakern::min(position((x - first) * (real(bins) * scale) / ((last - first) * scale)), bins - 1);
        return select(x >= first && x < last, inside, bins);
    };
    metakern::histogram(map(cast<real>(detail::as_range(r)), bin), counts);
}
METAKERN_FORMS_WITH(histogram, unchanged)

} // namespace metakern
