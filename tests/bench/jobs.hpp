#pragma once

// The jobs on flat arrays, and what the harness knows of each.

#include <span>
#include <vector>

namespace bench {

/// Of near twins, one stands for both: any_of for all_of, min for max, and lower_bound for upper_bound.
enum class job {
    sum,
    abs_sum,
    sqr_sum,
    sums,
    dot,
    mean,
    variance,
    min,
    minmax,
    argmin,
    argmax,
    count_if,
    any_of,
    reduce,
    find_if,
    equal,
    is_sorted,
    histogram,
    add,
    maths,
    transform,
    fill,
    iota,
    copy,
    reverse,
    reverse_copy,
    adjacent_difference,
    gather,
    scatter,
    scan,
    exclusive_scan,
    copy_if,
    remove_if,
    partition,
    unique,
    reduce_by_key,
    lower_bound,
    merge,
    sort,
    sort_by_key,
    sort_with_comparator,
    argsort,
};

/// The ways in which a user can ask for a job.
enum class interface { ranges, iterators, expression, lambda, view, typed_kernel, streamed_kernel, host };

/// What an input holds.
enum class content {
    none,
    small,         ///< no sum of squares overflows; half are below the threshold
    wide,          ///< an integer's whole range
    positive,      ///< from 0 to 4
    binned,        ///< from 0 to `bins`
    high,          ///< none is below the threshold, so that a search reads them all
    high_but_last, ///< only the last is
    ascending,
    two_ascending, ///< the first size / 2 ascend, and so do the rest
    runs,          ///< of four equal elements on average
    same,          ///< as the first input
};

/// The arrays that a job leaves, after its numbers: none; one or two of elements; or one of uint32.
enum class output { numbers, elements, pairs, indices, counts };

struct job_traits {
    enum flag : unsigned {
        streams = 1,  ///< elementwise or a built-in reduction, so it should run at the memory's speed
        records = 2,  ///< takes the struct too
        floats = 4,   ///< takes no integers
        in_place = 8, ///< overwrites its input
        counted = 16, ///< its first number is the length of its arrays
        indexed = 32, ///< takes a permutation
    };

    job what;
    const char* name;
    content a, b;
    output leaves;
    /// It must move this many elements, and this many bytes of indices, for each element of its input.
    double passes, index_bytes;
    /// Its largest size is divided by this, since some peer takes so long.
    double shrink;
    unsigned flags;
    /// Beside ranges.
    std::vector<interface> ways;

    [[nodiscard]] bool has(flag f) const { return (flags & f) != 0; }
};

std::span<const job_traits> all_jobs();
const job_traits& traits(job what);

} // namespace bench
