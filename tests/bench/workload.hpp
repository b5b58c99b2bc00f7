#pragma once

// A job on flat arrays, as every library is given it. Peers include this header, and none of metakern's.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace bench {

enum class job {
    sum,
    abs_sum,
    sqr_sum,
    dot,
    min,
    argmin,
    count_if,
    add,
    maths,
    fill,
    copy,
    reverse,
    scan,
    copy_if,
    sort,
    sort_by_key,
    sort_with_comparator,
};
enum class element { uint8, int16, int32, uint32, int64, float32, float64 };

/// `a` and `b` hold `offset + size` elements, and the job works on the last `size`. count_if and copy_if keep
/// what is below `threshold`; fill writes it; maths is exp(-x) * log(x + 1) + sqrt(x); sort_by_key's values
/// are `b`, and its result is those; the comparator is `>`.
struct workload {
    job what;
    element of;
    std::size_t size;
    std::size_t offset;
    const void* a;
    const void* b;
    double threshold;
};

using bytes = std::vector<std::byte>;

/// One way to do a job.
struct contestant {
    std::string name;
    /// Does the job and waits for it. A number is brought to the host.
    std::function<void()> run;
    /// What the last run gave: an array's elements, or a number as a double.
    std::function<bytes()> result;
    /// Restores the input of a job that works in place. It is not timed.
    std::function<void()> reset = {};
    /// The seconds of the last run, where it times itself.
    std::function<double()> own_time = {};
};

template <class T>
bytes as_bytes(const T* values, std::size_t count) {
    const auto* first = reinterpret_cast<const std::byte*>(values);
    return {first, first + count * sizeof(T)};
}

/// Calls `f` with a value of the element's type.
template <class F>
auto with_type(element of, const F& f) {
    switch (of) {
        case element::uint8: return f(std::uint8_t{});
        case element::int16: return f(std::int16_t{});
        case element::int32: return f(std::int32_t{});
        case element::uint32: return f(std::uint32_t{});
        case element::int64: return f(std::int64_t{});
        case element::float32: return f(float{});
        default: return f(double{});
    }
}

/// The type in which a peer must add to get the right sum.
template <class T>
using wide_t = std::conditional_t<std::is_floating_point_v<T>, T, std::int64_t>;

// Each peer returns nothing for a job that it lacks, or where it was not built.
std::optional<contestant> boost_compute_peer(const workload& w, void* opencl_queue);
std::optional<contestant> parallel_stl_peer(const workload& w);
std::optional<contestant> cuda_peer(const workload& w);

} // namespace bench
