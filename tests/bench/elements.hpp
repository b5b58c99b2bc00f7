#pragma once

// The element types, and the operations that the jobs apply to them on the host and in CUDA.

#include <cstdint>
#include <limits>
#include <type_traits>

#ifdef __CUDACC__
#define BENCH_ANYWHERE __host__ __device__
#else
#define BENCH_ANYWHERE
#endif

namespace bench {

/// Twelve bytes, ordered by key. `+` is exact, associative and commutative, so any schedule gives one result.
struct record {
    float weight;
    std::int32_t key;
    std::uint16_t count;
    std::int16_t tag;

    bool operator==(const record&) const = default;
    BENCH_ANYWHERE bool operator<(const record& y) const { return key < y.key; }
    BENCH_ANYWHERE record operator+(const record& y) const {
        return {weight < y.weight ? y.weight : weight, key < y.key ? key : y.key,
                std::uint16_t(count + y.count), std::int16_t(tag ^ y.tag)};
    }
};

template <class T>
inline constexpr bool is_record = std::is_same_v<T, record>;

enum class element { uint8, int16, int32, uint32, int64, float32, float64, record };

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
        case element::float64: return f(double{});
        default: return f(record{});
    }
}

inline double size_of(element of) {
    return with_type(of, [](auto x) { return double(sizeof x); });
}

/// The type in which a peer must add to get the right sum.
template <class T>
using wide_t = std::conditional_t<std::is_floating_point_v<T>, T, std::int64_t>;

/// Predicates hold below this, and fill writes it.
template <class T>
constexpr T threshold() {
    if constexpr (is_record<T>)
        return {1, 1, 1, 1};
    else
        return std::is_unsigned_v<T> ? 50 : 1;
}

template <class T>
struct below {
    T limit = threshold<T>();
    bool wanted = true;
    BENCH_ANYWHERE bool operator()(const T& x) const { return (x < limit) == wanted; }
};

/// sort_with_comparator's order.
struct after {
    template <class T>
    BENCH_ANYWHERE bool operator()(const T& x, const T& y) const {
        return y < x;
    }
};

/// transform's function.
struct stretch {
    template <class T>
    BENCH_ANYWHERE T operator()(const T& x) const {
        if constexpr (is_record<T>)
            return {x.weight * 2 + 1, x.key + 1, x.count, x.tag};
        else
            return T(x * 2 + 1);
    }
};

/// reduce's operator.
struct combine {
    template <class T>
    BENCH_ANYWHERE T operator()(const T& x, const T& y) const {
        if constexpr (is_record<T>)
            return x + y;
        else
            return x < y ? y : x;
    }
};

/// Neutral under `combine`.
template <class T>
constexpr T neutral() {
    if constexpr (is_record<T>)
        return {neutral<float>(), std::numeric_limits<std::int32_t>::max(), 0, 0};
    else
        return std::numeric_limits<T>::lowest();
}

/// The accumulator of sums and variance.
template <class T>
struct three_sums {
    T sum, abs_sum, sqr_sum;

    BENCH_ANYWHERE static three_sums of(T x) { return {x, x < 0 ? -x : x, x * x}; }
    BENCH_ANYWHERE three_sums operator+(const three_sums& y) const {
        return {sum + y.sum, abs_sum + y.abs_sum, sqr_sum + y.sqr_sum};
    }
};

/// The accumulator of minmax.
template <class T>
struct extremes {
    T min, max;

    BENCH_ANYWHERE static extremes of(T x) { return {x, x}; }
    BENCH_ANYWHERE extremes operator+(const extremes& y) const {
        return {y.min < min ? y.min : min, max < y.max ? y.max : max};
    }
};

} // namespace bench
