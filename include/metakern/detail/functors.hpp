#pragma once

// The standard library's function objects, on device values.

#include <metakern/operators.hpp>

#include <string> // the lightest header with std::plus

namespace metakern::detail {

/// `Standard<T>` for device values: it converts its operands to T, as the standard one does.
template <template <class> class Standard, class T>
struct typed_functor {
    auto operator()(const auto& a, const auto& b) const {
        return val<decltype(Standard<T>{}(T{}, T{}))>(Standard<void>{}(val<T>(a), val<T>(b)));
    }
};

/// `f`, in a form that takes device values.
template <class F>
const F& generic(const F& f) {
    return f;
}
#define METAKERN_TYPED(name)                                                                                 \
    template <storable T>                                                                                    \
    typed_functor<std::name, T> generic(const std::name<T>& /*f*/) {                                         \
        return {};                                                                                           \
    }
METAKERN_TYPED(plus)
METAKERN_TYPED(minus)
METAKERN_TYPED(multiplies)
METAKERN_TYPED(less)
METAKERN_TYPED(greater)
METAKERN_TYPED(equal_to)
#undef METAKERN_TYPED

/// Whether `Op` is the standard functor, for values of type T.
template <class Op, template <class> class Standard, class T>
inline constexpr bool is_standard = std::is_same_v<Op, Standard<void>> || std::is_same_v<Op, Standard<T>>;

inline constexpr auto as_is = [](const auto& x) { return x; };

} // namespace metakern::detail
