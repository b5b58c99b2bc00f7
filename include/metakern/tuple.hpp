#pragma once

/// @file
/// Pairs and tuples as device types.

#include <metakern/value.hpp>

namespace metakern {
namespace detail {

/// The struct type of a pair or tuple. Its members lie wherever the standard library put them.
type tuple_type(bool is_pair, std::span<field> members, std::size_t size);

template <class Tuple>
struct describe_tuple {
    static type get() {
        static const type described = [] {
            const Tuple sample{};
            const auto describe_member = [&]<class T>(const T& x) {
                const auto offset =
                    reinterpret_cast<const char*>(&x) - reinterpret_cast<const char*>(&sample);
                return field{{}, metakern::type_of<T>(), std::size_t(offset)};
            };
            auto fields =
                std::apply([&](const auto&... x) { return std::array{describe_member(x)...}; }, sample);
            return tuple_type(
                requires { sample.first; }, fields, sizeof(Tuple));
        }();
        return described;
    }
};

} // namespace detail

template <storable A, storable B>
struct describe<std::pair<A, B>> : detail::describe_tuple<std::pair<A, B>> {};
template <storable... T>
struct describe<std::tuple<T...>> : detail::describe_tuple<std::tuple<T...>> {};

using std::get;

/// @{ Member I of a pair or tuple on the device, assignable where the whole is. Structured bindings work too.
template <std::size_t I, class T>
val<std::tuple_element_t<I, T>> get(const val<T>& tuple) {
    return val<std::tuple_element_t<I, T>>(detail::member(tuple.metakern_node, I));
}
template <std::size_t I, class T>
var<std::tuple_element_t<I, T>> get(const var<T>& tuple) {
    return var<std::tuple_element_t<I, T>>(detail::member(tuple.metakern_node, I));
}
template <std::size_t I, class T>
ref<std::tuple_element_t<I, T>> get(const ref<T>& tuple) {
    return ref<std::tuple_element_t<I, T>>(detail::member(tuple.metakern_node, I));
}
/// @}

} // namespace metakern

/// @cond
// These give device pairs and tuples their structured bindings.
template <metakern::detail::tuple_like T>
struct std::tuple_size<metakern::val<T>> : std::tuple_size<T> {};
template <std::size_t I, metakern::detail::tuple_like T>
struct std::tuple_element<I, metakern::val<T>> {
    using type = const metakern::val<std::tuple_element_t<I, T>>;
};
template <metakern::detail::tuple_like T>
struct std::tuple_size<metakern::ref<T>> : std::tuple_size<T> {};
template <std::size_t I, metakern::detail::tuple_like T>
struct std::tuple_element<I, metakern::ref<T>> {
    using type = const metakern::ref<std::tuple_element_t<I, T>>;
};
/// @endcond
