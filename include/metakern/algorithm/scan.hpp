#pragma once

/// @file
/// Scans accumulate in the common type of element, init and output. `op` need only be associative, the output
/// may be the input, and floats give the same bits on every run.

#include <metakern/algorithm/reduce.hpp>
#include <metakern/math.hpp>

namespace metakern {
namespace detail {

/// A scan, for the scan skeleton.
struct scan_request {
    std::string_view name;
    std::size_t size;
    type accumulator;
    function_ref<handle(const position&)> element;
    combiner op;
    /// Folded in first, if any. Without it, `before` is undefined at position 0.
    const void* init;
    /// Takes the folds up to a position, without and with its element.
    function_ref<void(const position&, const handle& before, const handle& through)> emit;
    bool commutes = false;
};

void run_scan(const scan_request& request);

template <class T, class In, class Op, class Emit>
void scan_range(std::string_view name, const In& in, const T* init, const Op& op, const Emit& emit) {
    run_scan({name, in.size(), metakern::type_of<T>(),
              [&](const position& i) { return convert_to<T>(load_at(in, i)); }, traced_op<T>(op), init,
              [&](const position& i, const handle& before, const handle& through) {
                  emit(i, val<T>(before), val<T>(through));
              },
              is_commutative<Op> || adds_numbers<Op, T>});
}

/// The element before `i`. The first stands for its own predecessor.
template <class R>
auto load_previous(const R& r, const position& i) {
    return load_at(r, metakern::max(i, literal(1U)) - literal(1U));
}

/// Element `i` and the one before it.

template <class R, class F>
auto with_previous(const R& r, const F& f) {
    return map(counting(as_range(r).size()), [all = view_of(r), f](const position& i) {
        return f(i, load_previous(all, i), load_at(all, i));
    });
}

} // namespace detail

/// Sets out[i] to the fold of in[0] to in[i].
template <range In, detail::destination Out, class Op = std::plus<>>
void inclusive_scan(const In& in, Out&& out, const Op& op = {}) {
    auto&& to = detail::as_output(out);
    using T = detail::common_t<element_t<const In>, element_t<decltype(to)>>;
    detail::check_room(detail::as_range(in).size(), to.size());
    const auto emit = [&](const position& i, const val<T>& /*before*/, const val<T>& through) {
        detail::store_at(to, i, through);
    };
    if constexpr (detail::adds_numbers<Op, T>) {
        const T nothing =
            T(std::is_floating_point_v<T> ? -0.0 : 0.0); // an identity spares a test for each element
        detail::scan_range<T>("inclusive_scan", detail::as_range(in), &nothing, op, emit);
    } else {
        detail::scan_range<T>("inclusive_scan", detail::as_range(in), nullptr, op, emit);
    }
}
METAKERN_FORMS(inclusive_scan)

/// Sets out[i] to the fold of `init` and of in[0] to in[i - 1].
template <range In, detail::destination Out, storable Init, class Op = std::plus<>>
void exclusive_scan(const In& in, Out&& out, const Init& init, const Op& op = {}) {
    auto&& to = detail::as_output(out);
    using T = detail::common_t<detail::common_t<element_t<const In>, Init>, element_t<decltype(to)>>;
    detail::check_room(detail::as_range(in).size(), to.size());
    const T first = static_cast<T>(init);
    detail::scan_range<T>("exclusive_scan", detail::as_range(in), &first, op,
                          [&](const position& i, const val<T>& before, const val<T>& /*through*/) {
                              detail::store_at(to, i, before);
                          });
}
METAKERN_FORMS(exclusive_scan)

/// Sets out[0] to in[0], and out[i] to op(in[i], in[i - 1]).
template <range In, detail::destination Out, class Op = std::minus<>>
void adjacent_difference(const In& in, Out&& out, const Op& op = {}) {
    const auto difference = [op](const position& i, const auto& previous, const auto& x) {
        return select(i == literal(0U), x, [&] { return detail::invoke(op, x, previous); });
    };
    metakern::copy(detail::with_previous(in, difference), out);
}
METAKERN_FORMS(adjacent_difference)

} // namespace metakern
