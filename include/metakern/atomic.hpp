#pragma once

/// @file
/// Atomic updates of an element of a global or local array.

#include <metakern/value.hpp>

namespace metakern {
namespace detail {

template <class T, bool Floats, class Target, class... Arguments>
val<T> atomic_update(std::string_view name, const Target& target, place where,
                     const Arguments&... arguments) {
    static_assert(std::is_base_of_v<ref<T>, Target>,
                  "metakern: an atomic needs an element of a writable array, as in mk::atomic_add(y[i], v)");
    static_assert(
        any_dynamic<T> || (sizeof(T) >= 4 && (std::is_integral_v<T> || (Floats && number<T>))),
        "metakern: use a 32- or 64-bit integer for this atomic; add, sub and exchange also take floats");
    return val<T>(atomic(name, target.metakern_node, {lowered(arguments)...}, where));
}

} // namespace detail

#define METAKERN_ATOMIC(name, opencl_name, floats)                                                           \
    template <device_value Target, expression V>                                                             \
    auto name(const Target& target, const V& value, place where = place::here()) {                           \
        return detail::atomic_update<typename Target::value_type, floats>(opencl_name, target, where,        \
                                                                          value);                            \
    }
/// @{ Updates the element `target` in one indivisible step, and returns its old value. It takes 32- and
/// 64-bit integers; add, sub and exchange also take floats and doubles.
METAKERN_ATOMIC(atomic_add, "add", true)
METAKERN_ATOMIC(atomic_sub, "sub", true)
METAKERN_ATOMIC(atomic_exchange, "xchg", true)
METAKERN_ATOMIC(atomic_min, "min", false)
METAKERN_ATOMIC(atomic_max, "max", false)
METAKERN_ATOMIC(atomic_and, "and", false)
METAKERN_ATOMIC(atomic_or, "or", false)
METAKERN_ATOMIC(atomic_xor, "xor", false)
/// @}
#undef METAKERN_ATOMIC

/// Stores `desired` if the element, a 32- or 64-bit integer, equals `expected`. Returns its old value.
template <device_value Target, expression Expected, expression Desired>
auto atomic_compare_exchange(const Target& target, const Expected& expected, const Desired& desired,
                             place where = place::here()) {
    return detail::atomic_update<typename Target::value_type, false>("cmpxchg", target, where, expected,
                                                                     desired);
}

} // namespace metakern
