#pragma once

/// @file
/// Conversions. Each takes a host value, a device value or, lazily, a range. For a vec, T names either the
/// lane or the whole vec.

#include <metakern/detail/apply.hpp>

#include <bit>
#include <limits>

namespace metakern {
namespace detail {

template <class T>
struct cast_op {
    static constexpr T host(number auto x) { return static_cast<T>(x); }
    static handle record(const operand& x) {
        const handle value = convert({}, x);
        return convert(metakern::type_of<T>().with_lanes(type_of(value).lanes()), value);
    }
};

template <class T>
struct saturate_op {
    template <number From>
    static constexpr T host(From x) {
        constexpr T lowest = std::numeric_limits<T>::min();
        constexpr T highest = std::numeric_limits<T>::max();
        if constexpr (std::is_floating_point_v<From>)
            return __builtin_isnan(x)   ? T{}
                   : x <= From(lowest)  ? lowest
                   : x >= From(highest) ? highest
                                        : T(x);
        else
            return std::cmp_less(+x, +lowest) ? lowest : std::cmp_greater(+x, +highest) ? highest : T(x);
    }
    static handle record(const operand& x) { return saturate(metakern::type_of<T>(), x); }
};

template <class T>
struct bit_cast_op {
    template <number From>
    requires(sizeof(From) == sizeof(T)) static constexpr T host(From x) { return std::bit_cast<T>(x); }
    static handle record(const operand& x) { return reinterpret(metakern::type_of<T>(), x); }
};

} // namespace detail

/// `static_cast<T>(x)`. Casting a number to a vec fills every lane.
template <storable T, operand A>
auto cast(const A& x) {
    constexpr unsigned lanes = detail::lane_count<T>;
    if constexpr (lanes != 1 && device_range<A> && !detail::on_device<A>) {
        return detail::lazy([](const auto& element) { return cast<T>(element); }, x);
    } else if constexpr (lanes != 1 && number<detail::plain_t<A>>) {
        const auto fill = [&]<std::size_t... Lane>(std::index_sequence<Lane...>) {
            return make<T>(((void)Lane, x)...);
        };
        return fill(std::make_index_sequence<lanes>{});
    } else {
        return detail::apply<detail::cast_op<detail::lane_t<T>>>(x);
    }
}

/// `x` as a type chosen at run time.
template <expression A>
val<dynamic> cast(type to, const A& x) {
    return val<dynamic>(detail::convert(to, detail::lowered(x)));
}

/// `x` clamped to the integer type T, rounded toward zero. NaN gives 0.
template <storable T, operand A>
requires std::integral<detail::lane_t<T>>
auto saturate_cast(const A& x) {
    return detail::apply<detail::saturate_op<detail::lane_t<T>>>(x);
}

/// The bits of `x` as a T of the same size.
template <storable T, operand A>
auto bit_cast(const A& x) {
    return detail::apply<detail::bit_cast_op<detail::lane_t<T>>>(x);
}

/// The bits of each lane of `x` as a type chosen at run time.
template <expression A>
val<dynamic> bit_cast(type to, const A& x) {
    return val<dynamic>(detail::reinterpret(to, detail::lowered(x)));
}

} // namespace metakern
