#pragma once

// Loops on all of the host's cores, for making inputs and checking results.

#include <algorithm>
#include <cstddef>
#include <functional>
#include <numeric>
#include <vector>

namespace bench {

/// The number of parts into which in_parts() cuts `count` indices.
std::size_t parts_for(std::size_t count);
/// Calls `work(part, first, last)` for each part, each on a thread of its own.
void in_parts(std::size_t count, const std::function<void(std::size_t, std::size_t, std::size_t)>& work);

template <class F>
void for_indices(std::size_t count, const F& f) {
    in_parts(count, [&](std::size_t /*part*/, std::size_t first, std::size_t last) {
        for (std::size_t i = first; i < last; ++i)
            f(i);
    });
}

/// Element k is the fold of `term(i)` over the parts before k, so the last is that of all. `zero` must be
/// neutral.
template <class S, class Term, class Op = std::plus<>>
std::vector<S> folds_before(std::size_t count, S zero, const Term& term, const Op& op = {}) {
    std::vector<S> folds(parts_for(count) + 1, zero);
    in_parts(count, [&](std::size_t part, std::size_t first, std::size_t last) {
        S total = zero;
        for (std::size_t i = first; i < last; ++i)
            total = op(total, term(i));
        folds[part + 1] = total;
    });
    std::partial_sum(folds.begin(), folds.end(), folds.begin(), op);
    return folds;
}

template <class S, class Term, class Op = std::plus<>>
S fold(std::size_t count, S zero, const Term& term, const Op& op = {}) {
    return folds_before(count, zero, term, op).back();
}

template <class Test>
std::size_t count_indices(std::size_t count, const Test& test) {
    return fold(count, std::size_t{0}, [&](std::size_t i) { return std::size_t(test(i)); });
}

template <class Test>
bool all_indices(std::size_t count, const Test& test) {
    return count_indices(count, test) == count;
}

/// Whether `test(i, the sum of the terms before i)` holds everywhere.
template <class S, class Term, class Test>
bool all_prefixes(std::size_t count, S zero, const Term& term, const Test& test) {
    const std::vector<S> starts = folds_before(count, zero, term);
    std::vector<char> failed(starts.size());
    in_parts(count, [&](std::size_t part, std::size_t first, std::size_t last) {
        S before = starts[part];
        for (; first < last && test(first, before); ++first)
            before = before + term(first);
        failed[part] = char(first < last);
    });
    return std::count(failed.begin(), failed.end(), 1) == 0;
}

} // namespace bench
