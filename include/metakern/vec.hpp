#pragma once

#include <metakern/types.hpp>

namespace metakern {

/// OpenCL's vector of 8 or 16 lanes, with the device's size and alignment. Shorter ones name their lanes.
template <number T, unsigned N>
struct alignas(sizeof(T) * N) vec {
    static_assert(N == 8 || N == 16, "metakern: a vec has 2, 3, 4, 8 or 16 lanes");
    T lanes[N]; ///< in the order of OpenCL's s0, s1, ...
    /// @{ Lane `i`, which must be below N.
    constexpr T& operator[](unsigned i) { return lanes[i]; }
    constexpr T operator[](unsigned i) const { return lanes[i]; }
    /// @}
};

/// OpenCL's vector of 2 lanes, with the device's size and alignment.
template <number T>
struct alignas(sizeof(T) * 2) vec<T, 2> {
    /// @{ The lanes, by name or by an index below 2.
    T x, y;
    constexpr T& operator[](unsigned i) { return i == 0 ? x : y; }
    constexpr T operator[](unsigned i) const { return i == 0 ? x : y; }
    /// @}
};

/// OpenCL's vector of 3 lanes, which has the size and alignment of 4.
template <number T>
struct alignas(sizeof(T) * 4) vec<T, 3> {
    /// @{ The lanes, by name or by an index below 3.
    T x, y, z;
    constexpr T& operator[](unsigned i) { return i == 0 ? x : i == 1 ? y : z; }
    constexpr T operator[](unsigned i) const { return i == 0 ? x : i == 1 ? y : z; }
    /// @}
};

/// OpenCL's vector of 4 lanes, with the device's size and alignment.
template <number T>
struct alignas(sizeof(T) * 4) vec<T, 4> {
    /// @{ The lanes, by name or by an index below 4.
    T x, y, z, w;
    constexpr T& operator[](unsigned i) { return i == 0 ? x : i == 1 ? y : i == 2 ? z : w; }
    constexpr T operator[](unsigned i) const { return i == 0 ? x : i == 1 ? y : i == 2 ? z : w; }
    /// @}
};

#define METAKERN_VECTOR_NAMES(name, lane)                                                                    \
    using name##2 = vec<lane, 2>;                                                                            \
    using name##3 = vec<lane, 3>;                                                                            \
    using name##4 = vec<lane, 4>;                                                                            \
    using name##8 = vec<lane, 8>;                                                                            \
    using name##16 = vec<lane, 16>;
/// @{ OpenCL's type of this name: a char is signed, and a long has 64 bits.
METAKERN_VECTOR_NAMES(char, std::int8_t)
METAKERN_VECTOR_NAMES(uchar, std::uint8_t)
METAKERN_VECTOR_NAMES(short, std::int16_t)
METAKERN_VECTOR_NAMES(ushort, std::uint16_t)
METAKERN_VECTOR_NAMES(int, std::int32_t)
METAKERN_VECTOR_NAMES(uint, std::uint32_t)
METAKERN_VECTOR_NAMES(long, std::int64_t)
METAKERN_VECTOR_NAMES(ulong, std::uint64_t)
METAKERN_VECTOR_NAMES(float, float)
METAKERN_VECTOR_NAMES(double, double)
/// @}
#undef METAKERN_VECTOR_NAMES

namespace detail {

/// A lane of a vec. A number is the same in every lane.
template <class T>
constexpr lane_t<T> lane_at(const T& x, [[maybe_unused]] unsigned lane) {
    if constexpr (lane_count<T> == 1)
        return x;
    else
        return x[lane];
}

} // namespace detail

} // namespace metakern
