#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

namespace metakern {

/// What one lane of a device value is.
enum class kind : std::uint8_t {
    none,
    boolean,
    int8,
    uint8,
    int16,
    uint16,
    int32,
    uint32,
    int64,
    uint64,
    float32,
    float64,
    structure
};

struct field;

/// A device type as a run-time value: a scalar, a vector of scalars or a struct.
class type {
public:
    /// No type: its lane is kind::none.
    constexpr type() = default;
    /// A scalar or, with several lanes, a vector.
    constexpr type(kind lane, unsigned lanes = 1) : code_(std::uint16_t(lanes << 4U | unsigned(lane))) {}
    /// The struct with these fields. Equal descriptions give equal types.
    static type structure(std::string_view name, std::span<const field> fields, std::size_t size);

    /// What each lane is; kind::structure for a struct.
    [[nodiscard]] constexpr kind lane() const { return kind(code_ & 15U); }
    /// 1 for a scalar or a struct.
    [[nodiscard]] constexpr unsigned lanes() const { return is_struct() ? 1 : unsigned(code_) >> 4U; }
    /// The same kind with that many lanes. It must not be a struct.
    [[nodiscard]] constexpr type with_lanes(unsigned lanes) const { return {lane(), lanes}; }
    /// Whether it stands for no value, as `void` does.
    [[nodiscard]] constexpr bool is_none() const { return lane() == kind::none; }
    /// True of a vector of bools too.
    [[nodiscard]] constexpr bool is_bool() const { return lane() == kind::boolean; }
    /// True of pairs and tuples too.
    [[nodiscard]] constexpr bool is_struct() const { return lane() == kind::structure; }
    /// Whether it has several lanes.
    [[nodiscard]] constexpr bool is_vector() const { return lanes() > 1; }
    /// Whether its lanes are floats or doubles.
    [[nodiscard]] constexpr bool is_float() const {
        return lane() == kind::float32 || lane() == kind::float64;
    }
    /// @{ Tests the lanes, so a vector counts too. A bool is no integer.
    [[nodiscard]] constexpr bool is_integer() const { return lane() >= kind::int8 && lane() <= kind::uint64; }
    [[nodiscard]] constexpr bool is_signed_integer() const { return is_integer() && code_ % 2 == 0; }
    /// @}

    /// Bytes in memory. Three lanes take the room of four.
    [[nodiscard]] std::size_t size() const;
    /// In bytes: the size, or for a struct the largest alignment of a field.
    [[nodiscard]] std::size_t alignment() const;
    /// A struct's fields; empty for other types.
    [[nodiscard]] std::span<const field> fields() const;
    /// The spelling in OpenCL C.
    [[nodiscard]] std::string_view name() const;

    /// Structs are equal if their names, sizes and fields are.
    friend constexpr bool operator==(type, type) = default;

private:
    std::uint16_t code_ = 0;
};

/// One member of a struct type.
struct field {
    std::string_view name; ///< in the generated source
    metakern::type type;   ///< a scalar, a vector or another struct
    std::size_t offset;    ///< in bytes, from the start of the struct
};

/// The signed or unsigned integer type of `bytes` bytes.
constexpr type integer_type(std::size_t bytes, bool is_signed) {
    const kind unsigned_kind = bytes == 1   ? kind::uint8
                               : bytes == 2 ? kind::uint16
                               : bytes == 4 ? kind::uint32
                                            : kind::uint64;
    return kind(unsigned(unsigned_kind) - (is_signed ? 1 : 0));
}

/// Stands for a type known only at run time: `val<dynamic>` holds a value of any type.
struct dynamic {};

/// A C++ number that has a device twin.
template <class T>
concept number = (std::is_integral_v<T> || std::is_floating_point_v<T>)&&sizeof(T) <= 8;

template <number T, unsigned N>
struct vec;

/// Maps a C++ type to its device type. METAKERN_STRUCT specialises it.
template <class T>
struct describe {};

template <number T>
struct describe<T> {
    static constexpr type get() {
        if constexpr (std::is_same_v<T, bool>)
            return kind::boolean;
        else if constexpr (std::is_integral_v<T>)
            return integer_type(sizeof(T), std::is_signed_v<T>);
        else
            return sizeof(T) == 4 ? kind::float32 : kind::float64;
    }
};

template <class T, unsigned N>
struct describe<vec<T, N>> {
    static constexpr type get() { return describe<T>::get().with_lanes(N); }
};

template <>
struct describe<dynamic> {
    static constexpr type get() { return {}; }
};

/// A type that can live on a device: a number, a `vec`, an adapted struct, or a pair or tuple of those.
template <class T>
concept storable = requires {
    describe<std::remove_cv_t<T>>::get();
};

/// The device type of T.
template <storable T>
constexpr type type_of() {
    return describe<std::remove_cv_t<T>>::get();
}

namespace detail {

template <class...>
inline constexpr bool never = false;

template <class T>
struct lanes_of {
    using lane = T;
    static constexpr unsigned count = 1;
};
template <class T, unsigned N>
struct lanes_of<vec<T, N>> {
    using lane = T;
    static constexpr unsigned count = N;
};
template <class T>
using lane_t = typename lanes_of<T>::lane;
template <class T>
inline constexpr unsigned lane_count = lanes_of<T>::count;

template <class T, unsigned N>
struct with_lanes {
    using type = vec<T, N>;
};
template <class T>
struct with_lanes<T, 1> {
    using type = T;
};
template <class T, unsigned N>
using with_lanes_t = typename with_lanes<T, N>::type;

} // namespace detail
} // namespace metakern
