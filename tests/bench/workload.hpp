#pragma once

// A job on flat arrays, as every library is given it.

#include "contestant.hpp"
#include "elements.hpp"
#include "jobs.hpp"
#include "threads.hpp"

#include <array>

namespace bench {

inline constexpr unsigned bins = 256;

/// Each input that the job takes holds `offset + size` elements, and the job works on the last `size`. maths
/// is exp(-x) * log(x + 1) + sqrt(x); iota starts at 0 and exclusive_scan at the threshold; `b` holds the
/// values of the jobs by key, and what lower_bound seeks. elements.hpp has the other operations.
struct workload {
    job what;
    element of;
    std::size_t size;
    std::size_t offset;
    const void* a;
    const void* b;
    const void* indices; ///< of uint32
    /// Whether each run must start and end in host memory. The offset is then 0.
    bool on_host;

    template <class T>
    [[nodiscard]] const T* start(const void* input) const {
        return input == nullptr ? nullptr : static_cast<const T*>(input) + offset;
    }
    // The lengths of a runner's arrays: `out`, `values` and `places`.
    [[nodiscard]] std::size_t out_size() const { return leaves(output::elements) ? size : values_size(); }
    [[nodiscard]] std::size_t values_size() const { return leaves(output::pairs) ? size : 0; }
    [[nodiscard]] std::size_t places_size() const {
        return leaves(output::counts) ? bins : leaves(output::indices) ? size : 0;
    }
    [[nodiscard]] bool leaves(output kind) const { return traits(what).leaves == kind; }
    [[nodiscard]] bool has(job_traits::flag f) const { return traits(what).has(f); }
};

/// What a job brings to the host.
using numbers = std::array<double, 3>;

template <class T>
numbers numbers_of(const T& x) {
    if constexpr (is_record<T>)
        return {x.weight, double(x.key), x.count * 65536.0 + x.tag};
    else if constexpr (requires { x.sqr_sum; })
        return {double(x.sum), double(x.abs_sum), double(x.sqr_sum)};
    else if constexpr (requires { x.max; })
        return {double(x.min), double(x.max)};
    else
        return {double(x)};
}

/// For peers, which get mean and variance from sums: those of sum and of sums.
inline numbers from_sums(const workload& w, const numbers& sums) {
    const double mean = sums[0] / double(w.size);
    return w.what == job::mean       ? numbers{mean}
           : w.what == job::variance ? numbers{sums[2] / double(w.size) - mean * mean}
                                     : sums;
}

/// A result: the numbers, then the job's arrays. `fetch(array, count, to)` copies from an array's start.
template <class T, class Array, class Places, class Fetch>
bytes pack_result(const workload& w, const numbers& given, const Array& out, const Array& values,
                  const Places& places, const Fetch& fetch) {
    const std::size_t kept = w.has(job_traits::counted) ? std::size_t(given[0]) : w.size;
    const std::size_t outs = std::min(kept, w.out_size());
    const std::size_t paired = std::min(kept, w.values_size());
    bytes result(sizeof given + (outs + paired) * sizeof(T) + w.places_size() * sizeof(std::uint32_t));
    in_parts(result.size(), [&](std::size_t /*part*/, std::size_t first, std::size_t last) {
        std::memset(result.data() + first, 0, last - first); // takes the page faults on every core
    });
    std::memcpy(result.data(), &given, sizeof given);
    std::byte* arrays = result.data() + sizeof given;
    if (outs > 0)
        fetch(out, outs, reinterpret_cast<T*>(arrays));
    if (paired > 0)
        fetch(values, paired, reinterpret_cast<T*>(arrays) + outs);
    if (w.places_size() > 0)
        fetch(places, w.places_size(), reinterpret_cast<std::uint32_t*>(arrays));
    return result;
}

/// The same, of arrays on the host.
template <class T>
bytes pack_result(const workload& w, const numbers& given, const T* out, const T* values = nullptr,
                  const std::uint32_t* places = nullptr) {
    return pack_result<T>(w, given, out, values, places, [](const auto* from, std::size_t count, auto* to) {
        if (from != nullptr)
            std::copy_n(from, count, to);
    });
}

/// The contestant of Runner<the element type>, which is made of the workload and `args`.
template <template <class> class Runner, class... Args>
contestant contestant_for(const char* name, const workload& w, const Args&... args) {
    return with_type(w.of, [&]<class T>(T /*sample*/) { return contestant_of<Runner<T>>(name, w, args...); });
}

// Each peer returns nothing for a job that it lacks.
std::optional<contestant> boost_compute_peer(const workload& w, void* opencl_queue);
std::optional<contestant> parallel_stl_peer(const workload& w);
std::optional<contestant> native_loop_peer(const workload& w);
std::optional<contestant> cuda_peer(const workload& w);

} // namespace bench
