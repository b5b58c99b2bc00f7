#pragma once

/// @file
/// Sorting is stable. Numbers under std::less or std::greater have NaNs last and -0.0 equal to 0.0, and all
/// but short ranges of them take a radix sort. A comparator that is no strict order gives some permutation.

#include <metakern/algorithm/copy.hpp>
#include <metakern/algorithm/search.hpp>
#include <metakern/views.hpp>

#include <optional>

namespace metakern {
namespace detail {

/// Elements on two sides, between which a sort's passes go back and forth: 0 is the user's range, 1 the
/// spare. A third side, if any, is only read.
struct sort_request {
    static constexpr unsigned source = 2;
    std::size_t size;
    type element;
    function_ref<handle(unsigned side, const position&)> load;
    function_ref<void(unsigned side, const position&, const handle&)> store;
};

/// Whether the merge sort needs so few passes that it beats a radix sort of such keys.
bool merging_is_quicker(const sort_request& request, std::size_t key_bytes);
/// Sorts by the element's first scalar. Returns the side that holds the result.
unsigned radix_sort(const sort_request& request, type key, bool descending);
/// The same, reading the source in place. Returns nothing, and does nothing, where the device's sort cannot.
std::optional<unsigned> radix_sort_from_source(const sort_request& request, type key, bool descending);
/// Whether the comparator has captured the memory that is being sorted.
bool order_reads_elements(const sort_request& request, combiner less);
void merge_sort(const sort_request& request, combiner less);
/// Merges side 0, which has the first `left` positions, and the source, which has the rest, into side 1.
void merge_pair(const sort_request& request, std::size_t left, combiner less);

/// The comparator of elements whose keys `key_of` gives.
template <class T, class Compare, class KeyOf>
auto traced_order(const Compare& compare, const KeyOf& key_of) {
    return [&](const handle& a, const handle& b) {
        return ordered(compare, key_of(val<T>(a)), key_of(val<T>(b))).metakern_node;
    };
}

/// Sorts `view` or, if there is one, a copy of `source` that takes its place. Returns whether the result lies
/// in `spare`.
template <class Key, class View, class Spare, class Compare, class KeyOf, class... Source>
bool sort_either_side(const View& view, const Spare& spare, const Compare& compare, const KeyOf& key_of,
                      const Source&... source) {
    using T = typename View::value_type;
    const auto load = [&](unsigned side, const position& i) {
        if constexpr (sizeof...(Source) == 1) {
            if (side == sort_request::source)
                return load_at(source..., i).metakern_node;
        }
        return (side == 0 ? load_at(view, i) : load_at(spare, i)).metakern_node;
    };
    const auto store = [&](unsigned side, const position& i, const handle& x) {
        side == 0 ? store_at(view, i, val<T>(x)) : store_at(spare, i, val<T>(x));
    };
    const sort_request request{view.size(), metakern::type_of<T>(), load, store};
    if constexpr (number<Key> &&
                  (is_standard<Compare, std::less, Key> || is_standard<Compare, std::greater, Key>)) {
        if (!merging_is_quicker(request, sizeof(Key))) {
            constexpr bool descending = is_standard<Compare, std::greater, Key>;
            if constexpr (sizeof...(Source) == 1) {
                if (const auto side = radix_sort_from_source(request, metakern::type_of<Key>(), descending))
                    return *side == 1;
            }
            (metakern::copy(source, view), ...);
            return radix_sort(request, metakern::type_of<Key>(), descending) == 1;
        }
    } else if constexpr (!std::is_empty_v<Compare> && sizeof...(Source) == 0) {
        if (order_reads_elements(request, traced_order<T>(compare, key_of))) {
            vector<T> unseen(*queue_choice::current(), view.size(), uninitialized);
            sort_either_side<Key>(unseen.view(), spare, compare, key_of, view);
            metakern::copy(unseen, view);
            return false;
        }
    }
    (metakern::copy(source, view), ...);
    merge_sort(request, traced_order<T>(compare, key_of));
    return false;
}

template <class Key, class View, class Spare, class Compare, class KeyOf>
void sort_view(const View& view, const Spare& spare, const Compare& compare, const KeyOf& key_of) {
    if (sort_either_side<Key>(view, spare, compare, key_of))
        metakern::copy(spare, view);
}

inline constexpr auto first_of = [](const auto& x) { return get<0>(x); };

/// Runs `work` on a view of `r` that every pass can reach: host data goes to a GPU once, and comes back once.
template <class R, class Work>
void on_device_for(const queue& on, R& r, const Work& work) {
    as_output(r);
    if constexpr (host_range<R>) {
        if (!on.device().info().shares_host_memory) {
            vector<element_t<R>> staged(on, r);
            work(staged.view());
            return metakern::copy(staged, r);
        }
    }
    work(view_of(r));
}

/// A matrix as one row, and anything else as it is.
template <class View>
auto as_sequence(const View& view) {
    if constexpr (rank_of<View> == 2)
        return view.slice(0, view.size());
    else
        return view;
}

} // namespace detail

/// Sorts `r` in place. It needs room for one copy, or two if `compare` has captured `r`.
template <range R, class Compare = std::less<>>
void sort(R&& r, const Compare& compare = {}) {
    if (detail::as_output(r).size() < 2)
        return;
    const queue on = queue_of(r);
    const detail::queue_choice choice(&on);
    detail::on_device_for(on, r, [&](const auto& view) {
        vector<element_t<R>> spare(on, view.size(), uninitialized);
        detail::sort_view<element_t<R>>(detail::as_sequence(view), spare.view(), compare, detail::as_is);
    });
}
METAKERN_FORMS(sort)

/// Sorts `keys`, and moves each of `values` with its key.
template <range Keys, range Values, class Compare = std::less<>>
void sort_by_key(Keys&& keys, Values&& values, const Compare& compare = {}) {
    if (detail::as_output(keys).size() < 2 &&
        detail::as_output(values).size() == detail::as_output(keys).size())
        return;
    const queue on = queue_of(keys, values);
    const detail::queue_choice choice(&on);
    detail::on_device_for(on, keys, [&](const auto& key_view) {
        detail::on_device_for(on, values, [&](const auto& value_view) {
            const auto both = zip(detail::as_sequence(key_view), detail::as_sequence(value_view));
            vector<element_t<Keys>> spare_keys(on, both.size(), uninitialized);
            vector<element_t<Values>> spare_values(on, both.size(), uninitialized);
            detail::sort_view<element_t<Keys>>(both, zip(spare_keys, spare_values), compare,
                                               detail::first_of);
        });
    });
}
METAKERN_FORMS(sort_by_key)

/// The indices that would sort `r`, which stays as it is.
template <class Index = void, range R, class Compare = std::less<>>
vector<detail::chosen_t<Index, std::size_t>> argsort(const R& r, const Compare& compare = {}) {
    using index = detail::chosen_t<Index, std::size_t>;
    using Key = element_t<const R>;
    const queue on = queue_of(r);
    const detail::queue_choice choice(&on);
    if constexpr (!contiguous_range<const R>) {
        // Several passes read the source, so what is computed is computed once.
        return metakern::argsort<Index>(vector<Key>(on, r), compare);
    } else {
        const std::size_t n = r.size();
        if (n != 0 && n - 1 > std::size_t(std::numeric_limits<index>::max()))
            detail::fail("the range has more elements than the chosen index type can count");
        std::array keys{vector<Key>(on, n, uninitialized), vector<Key>(on, n, uninitialized)};
        std::array indices{vector<index>(on, n, uninitialized), vector<index>(on, n, uninitialized)};
        const bool in_spare =
            detail::sort_either_side<Key>(zip(keys[0], indices[0]), zip(keys[1], indices[1]), compare,
                                          detail::first_of, zip(r, counting<index>(n)));
        return std::move(indices[in_spare ? 1 : 0]);
    }
}
METAKERN_FORMS(argsort)

/// Merges two sorted ranges into the start of `out`. Of equal elements, those of `a` come first.
template <range A, range B, detail::destination Out, class Compare = std::less<>>
void merge(const A& a, const B& b, Out&& out, const Compare& compare = {}) {
    using T = detail::common_t<element_t<const A>, element_t<const B>>;
    const auto& left = detail::as_range(a);
    const auto& right = detail::as_range(b);
    auto&& to = detail::as_output(out);
    detail::check_room(left.size() + right.size(), to.size());
    const auto load = [&](unsigned side, const position& i) {
        return (side == 0 ? val<T>(detail::load_at(left, i))
                          : val<T>(detail::load_at(right, i - argument(left.size(), "split"))))
            .metakern_node;
    };
    const auto store = [&](unsigned /*side*/, const position& i, const detail::handle& x) {
        detail::store_at(to, i, val<T>(x));
    };
    detail::merge_pair({left.size() + right.size(), type_of<T>(), load, store}, left.size(),
                       detail::traced_order<T>(compare, detail::as_is));
}
METAKERN_SECOND_PAIR(merge)
METAKERN_FORMS_WITH(merge, unchanged)

} // namespace metakern
