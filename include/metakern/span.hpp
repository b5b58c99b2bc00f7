#pragma once

#include <metakern/value.hpp>

namespace metakern {

/// An array inside a kernel. As a kernel's parameter, it takes a vector or any view.
template <class T, address_space Space = address_space::global>
class span {
    static_assert(storable<T>, "metakern: adapt this type with METAKERN_STRUCT before using it on a device");

public:
    /// T without const.
    using value_type = std::remove_const_t<T>;

    /// @private
    explicit span(const detail::handle& array) : array_(array) {}
    /// Makes a span read-only.
    template <class Mutable>
    requires std::is_same_v<const Mutable, T> span(const span<Mutable, Space>& other)
        : array_(other.node()) {}

    /// The index of a subscript, with its place.
    struct index {
        /// From a host or device integer.
        template <class I>
        index(const I& i, place at = place::here()) : value(i), where(at) {
            static_assert(std::is_integral_v<detail::plain_t<I>> || detail::any_dynamic<I>,
                          "metakern: an index must be an integer: convert it with mk::cast<int>");
        }
        /// @private
        detail::lowered value;
        /// @private
        place where;
    };

    /// Element `i`, which can be assigned unless T is const. Only METAKERN_CHECK checks the bounds.
    auto operator[](const index& i) const {
        using result = std::conditional_t<std::is_const_v<T>, val<value_type>, ref<value_type>>;
        return result(detail::element(array_, i.value, i.where));
    }
    /// The number of elements.
    [[nodiscard]] val<std::size_t> size() const { return val<std::size_t>(detail::size_of(array_)); }
    /// @private
    [[nodiscard]] const detail::handle& node() const { return array_; }

private:
    detail::handle array_;
};

/// An array shared by a work-group. As a kernel's parameter, it takes a local_memory.
template <class T>
using local_span = span<T, address_space::local>;

/// An array of one work-item.
template <class T>
using private_span = span<T, address_space::private_>;

/// Declares `count` elements shared by the work-group. They start undefined.
template <storable T>
local_span<T> local_array(std::size_t count, std::string_view name = {}, place where = place::here()) {
    return local_span<T>(detail::declare_array(address_space::local, type_of<T>(), count, name, where));
}

/// As local_array<T>(), for a type chosen at run time.
inline local_span<dynamic> local_array(type element, std::size_t count, std::string_view name = {},
                                       place where = place::here()) {
    return local_span<dynamic>(detail::declare_array(address_space::local, element, count, name, where));
}

/// Declares `count` elements for this work-item. They start undefined.
template <storable T>
private_span<T> private_array(std::size_t count, std::string_view name = {}, place where = place::here()) {
    return private_span<T>(detail::declare_array(address_space::private_, type_of<T>(), count, name, where));
}

/// As private_array<T>(), for a type chosen at run time.
inline private_span<dynamic> private_array(type element, std::size_t count, std::string_view name = {},
                                           place where = place::here()) {
    return private_span<dynamic>(detail::declare_array(address_space::private_, element, count, name, where));
}

namespace detail {

template <class T>
struct span_traits {};
template <class T, address_space Space>
struct span_traits<span<T, Space>> {
    static constexpr address_space space = Space;
    static constexpr bool read_only = std::is_const_v<T>;
};
template <class T>
concept span_type = requires {
    span_traits<T>::space;
};

} // namespace detail
} // namespace metakern
