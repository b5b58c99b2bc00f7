#pragma once

/// @file
/// Selection keeps the order of the elements. Each call waits, and returns how many it kept. An output
/// shorter than the input is fine if it has room; if not, the call throws and writes nothing.

#include <metakern/algorithm/scan.hpp>
#include <metakern/algorithm/sums.hpp>

namespace metakern {
namespace detail {

/// A selection, for the scan skeleton's counting form.
struct select_request {
    std::string_view name;
    std::size_t size;
    type element;
    /// A pair: whether to keep the element at a position, and that element.
    function_ref<handle(const position&)> probe;
    function_ref<void(const position& rank, const handle& element)> emit;
    overlap handling;
};

std::size_t run_selection(const select_request& request);

/// Copies `in[i]` wherever `keeps(i, in[i])`.
template <class In, class Out, class Keeps>
std::size_t select_range(std::string_view name, const In& in, Out&& out, const Keeps& keeps,
                         overlap handling = overlap::compacts) {
    using T = typename In::value_type;
    if (out.size() < in.size())
        check_room(count_if(counting(in.size()), [&](const position& i) { return keeps(i, load_at(in, i)); }),
                   out.size());
    return run_selection({name, in.size(), metakern::type_of<T>(),
                          [&](const position& i) {
                              const val<T> x = load_at(in, i);
                              return make<std::pair<bool, T>>(keeps(i, x), x).metakern_node;
                          },
                          [&](const position& rank, const handle& x) { store_at(out, rank, val<T>(x)); },
                          handling});
}

/// A fold of each run of elements, for the scan skeleton's segmented form.
struct runs_request {
    using emitter = function_ref<void(const position& run, const handle& x)>;

    std::size_t size;
    type key, value;
    /// A pair of the key and the value at a position.
    function_ref<handle(const position&)> entry;
    /// The key before a position, or at the first its own.
    function_ref<handle(const position&)> previous_key;
    /// Whether a key, the second, continues the run of the first.
    combiner joins;
    combiner op;
    emitter emit_key, emit_fold;
    /// A pair of a count that can hold `size + 1` and a value.
    type progress;
};

/// Returns the number of runs.
std::size_t fold_runs(const runs_request& request);

/// Whether each element starts a run of equal ones.
template <class R, class Equal>
auto run_starts(const R& r, const Equal& equal) {
    return with_previous(r, [equal](const position& i, const auto& previous, const auto& x) {
        return i == literal(0U) || !detail::invoke(equal, previous, x);
    });
}

template <class In, class Out, class Equal>
std::size_t select_run_starts(const In& in, Out& out, const Equal& equal, overlap handling) {
    const auto starts = run_starts(in, equal);
    return select_range(
        "unique", as_range(in), as_output(out),
        [&](const position& i, const auto& /*x*/) { return starts.load(i); }, handling);
}

} // namespace detail

/// Copies the elements for which `predicate` holds to the start of `out`. Waits, and returns their number.
template <range In, detail::destination Out, class Predicate>
std::size_t copy_if(const In& in, Out&& out, const Predicate& predicate) {
    return detail::select_range(
        "copy_if", detail::as_range(in), detail::as_output(out),
        [&](const position& /*i*/, const auto& x) { return detail::invoke(predicate, x); });
}
METAKERN_FORMS_WITH(copy_if, unchanged)

/// Moves the elements for which `predicate` fails to the start of `r`. Waits, and returns their number.
template <range R, class Predicate>
std::size_t remove_if(R&& r, const Predicate& predicate) {
    return metakern::copy_if(r, r, [&](const auto& x) { return !detail::invoke(predicate, x); });
}
METAKERN_FORMS(remove_if)

/// Moves the elements for which `predicate` holds before the rest, and keeps the order within both. Waits,
/// and returns the size of the first part.
template <range R, class Predicate>
std::size_t partition(R&& r, const Predicate& predicate) {
    vector<element_t<R>> arranged(queue_of(r), detail::as_output(r).size(), uninitialized);
    const std::size_t count = metakern::copy_if(r, arranged, predicate);
    metakern::copy_if(r, arranged.slice(count, arranged.size() - count),
                      [&](const auto& x) { return !detail::invoke(predicate, x); });
    metakern::copy(arranged, r);
    return count;
}
METAKERN_FORMS(partition)

/// Copies the first of each run of equal elements to the start of `out`. Waits, and returns their number.
template <range In, detail::destination Out, class Equal = std::equal_to<>>
std::size_t unique_copy(const In& in, Out&& out, const Equal& equal = {}) {
    return detail::select_run_starts(in, out, equal, detail::overlap::compacts);
}
METAKERN_FORMS_WITH(unique_copy, unchanged)

/// Moves the first of each run of equal elements to the start of `r`. Waits, and returns their number.
template <range R, class Equal = std::equal_to<>>
std::size_t unique(R&& r, const Equal& equal = {}) {
    return detail::select_run_starts(r, r, equal, detail::overlap::compacts_itself);
}
METAKERN_FORMS(unique)

/// For each run of equal keys, writes its first key and the fold of its values, in the common type of value
/// and output. Waits, and returns the number of runs.
template <range Keys, detail::destination Values, detail::destination KeysOut, detail::destination ValuesOut,
          class Op = std::plus<>, class Equal = std::equal_to<>>
std::size_t reduce_by_key(const Keys& keys, const Values& values, KeysOut&& keys_out, ValuesOut&& values_out,
                          const Op& op = {}, const Equal& equal = {}) {
    const auto& key_range = detail::as_range(keys);
    const std::size_t n = key_range.size();
    auto&& to_keys = detail::as_output(keys_out);
    auto&& to_values = detail::as_output(values_out);
    const auto entries = zip(key_range, detail::beside(n, values));
    if (const std::size_t room = metakern::min(to_keys.size(), to_values.size()); room < n)
        detail::check_room(sum(detail::run_starts(keys, equal)), room);
    using Key = element_t<const Keys>;
    using T = detail::common_t<std::tuple_element_t<1, element_t<decltype(entries)>>,
                               element_t<decltype(to_values)>>;

    return detail::fold_runs(
        {n, type_of<Key>(), type_of<T>(),
         [&](const position& i) {
             const auto [key, value] = detail::load_at(entries, i);
             return make<std::pair<Key, T>>(key, val<T>(detail::convert_to<T>(value))).metakern_node;
         },
         [&](const position& i) { return detail::load_previous(key_range, i).metakern_node; },
         [&](const detail::handle& a, const detail::handle& b) {
             return detail::convert_to<bool>(detail::invoke(equal, val<Key>(a), val<Key>(b)));
         },
         detail::traced_op<T>(op),
         [&](const position& run, const detail::handle& x) { detail::store_at(to_keys, run, val<Key>(x)); },
         [&](const position& run, const detail::handle& x) { detail::store_at(to_values, run, val<T>(x)); },
         n < UINT32_MAX ? type_of<std::pair<std::uint32_t, T>>() : type_of<std::pair<std::uint64_t, T>>()});
}
METAKERN_FORMS_WITH(reduce_by_key, unchanged)

} // namespace metakern
