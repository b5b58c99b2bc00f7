#include "jobs.hpp"

#include <algorithm>

namespace bench {

std::span<const job_traits> all_jobs() {
    using enum content;
    using enum output;
    using enum interface;
    using enum job_traits::flag;
    // clang-format off
    static const std::vector<job_traits> table{
        // job, name, a, b, leaves, passes, index bytes, shrink, flags, ways
        {job::sum, "sum", small, none, numbers, 1, 0, 1, streams, {iterators, view, host}},
        {job::abs_sum, "abs_sum", small, none, numbers, 1, 0, 1, streams, {expression, host}},
        {job::sqr_sum, "sqr_sum", small, none, numbers, 1, 0, 1, streams, {host}},
        {job::sums, "sums", small, none, numbers, 1, 0, 1, streams, {iterators, host}},
        {job::dot, "dot", small, small, numbers, 2, 0, 1, streams, {view, host}},
        {job::mean, "mean", small, none, numbers, 1, 0, 1, streams, {iterators, host}},
        {job::variance, "variance", small, none, numbers, 1, 0, 1, streams, {host}},
        {job::min, "min", small, none, numbers, 1, 0, 1, streams, {lambda, host}},
        {job::minmax, "minmax", wide, none, numbers, 1, 0, 1, streams, {view, host}},
        {job::argmin, "argmin", small, none, numbers, 1, 0, 1, streams, {host}},
        {job::argmax, "argmax", wide, none, numbers, 1, 0, 1, streams, {iterators, host}},
        {job::count_if, "count_if", small, none, numbers, 1, 0, 1, streams, {expression, host}},
        {job::any_of, "any_of", high, none, numbers, 1, 0, 1, streams, {expression, host}},
        {job::reduce, "reduce", wide, none, numbers, 1, 0, 1, records, {iterators}},
        {job::find_if, "find_if", high_but_last, none, numbers, 1, 0, 1, 0, {iterators}},
        {job::equal, "equal", small, same, numbers, 2, 0, 1, 0, {iterators}},
        {job::is_sorted, "is_sorted", ascending, none, numbers, 1, 0, 1, 0, {iterators}},
        {job::histogram, "histogram", binned, none, counts, 1, 0, 2, 0, {}},
        {job::add, "add", small, small, elements, 3, 0, 1, streams,
         {iterators, expression, lambda, view, typed_kernel, streamed_kernel, host}},
        {job::maths, "maths", positive, none, elements, 2, 0, 2, streams | floats, {expression}},
        {job::transform, "transform", small, none, elements, 2, 0, 1, streams | records, {iterators, view}},
        {job::fill, "fill", small, none, elements, 1, 0, 1, streams | records, {iterators}},
        {job::iota, "iota", small, none, elements, 1, 0, 1, streams, {view}},
        {job::copy, "copy", small, none, elements, 2, 0, 1, streams | records, {iterators}},
        {job::reverse, "reverse", small, none, elements, 2, 0, 1, streams | records | in_place,
         {iterators, host}},
        {job::reverse_copy, "reverse_copy", small, none, elements, 2, 0, 1, streams | records, {view}},
        {job::adjacent_difference, "adjacent_difference", small, none, elements, 2, 0, 4, streams, {}},
        {job::gather, "gather", small, none, elements, 2, 4, 8, records | indexed, {view}},
        {job::scatter, "scatter", small, none, elements, 2, 4, 8, records | indexed, {}},
        {job::scan, "scan", small, none, elements, 2, 0, 2, records, {iterators, lambda}},
        {job::exclusive_scan, "exclusive_scan", small, none, elements, 2, 0, 2, 0, {}},
        {job::copy_if, "copy_if", small, none, elements, 1.5, 0, 2, records | counted, {iterators}},
        {job::remove_if, "remove_if", small, none, elements, 1.5, 0, 4, records | counted | in_place, {}},
        {job::partition, "partition", small, none, elements, 2, 0, 4, records | in_place, {}},
        {job::unique, "unique", runs, none, elements, 1.25, 0, 4, counted | in_place, {}},
        {job::reduce_by_key, "reduce_by_key", runs, small, pairs, 2.5, 0, 8, counted, {}},
        {job::lower_bound, "lower_bound", ascending, wide, indices, 2, 4, 16, 0, {}},
        {job::merge, "merge", two_ascending, none, elements, 2, 0, 8, 0, {}},
        {job::sort, "sort", wide, none, elements, 2, 0, 16, in_place, {iterators}},
        {job::sort_by_key, "sort_by_key", wide, wide, pairs, 4, 0, 16, in_place, {}},
        {job::sort_with_comparator, "sort_with_comparator", wide, none, elements, 2, 0, 16, records | in_place,
         {}},
        {job::argsort, "argsort", wide, none, indices, 1, 4, 16, 0, {}},
    };
    // clang-format on
    return table;
}

const job_traits& traits(job what) {
    return *std::ranges::find(all_jobs(), what, &job_traits::what);
}

} // namespace bench
