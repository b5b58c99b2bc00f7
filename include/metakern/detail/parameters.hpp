#pragma once

// How a lambda's signature becomes that of a kernel or device function.

#include <metakern/span.hpp>

namespace metakern::detail {

struct parameter {
    type element;
    bool is_array = false;
    address_space space = address_space::private_;
    bool read_only = false;
};

/// P is a span, or the plain type of a value.
template <class P>
parameter describe_parameter() {
    if constexpr (span_type<P>)
        return {metakern::type_of<typename P::value_type>(), true, span_traits<P>::space,
                span_traits<P>::read_only};
    else
        return {metakern::type_of<P>()};
}

template <class P>
using traced_t = std::conditional_t<span_type<P>, P, val<std::conditional_t<span_type<P>, int, P>>>;

/// Calls `f` with a val or span for each node.
template <class... P, class F>
decltype(auto) call_traced(F& f, std::span<const handle> nodes) {
    return [&]<std::size_t... I>(std::index_sequence<I...>)->decltype(auto) {
        return f(traced_t<P>(nodes[I])...);
    }
    (std::index_sequence_for<P...>{});
}

template <class P>
struct declared {
    static_assert(span_type<P> || device_value<P>,
                  "metakern: declare each parameter as mk::val<T>, mk::span<T> or mk::local_span<T>");
    using type = std::conditional_t<span_type<P>, P, plain_t<P>>;
};
template <class P>
using declared_t = typename declared<std::remove_cvref_t<P>>::type;

template <class Result, class F, class... P>
auto signature_of(Result (F::*)(P...) const) -> std::type_identity<plain_t<Result>(declared_t<P>...)>;
template <class Result, class F, class... P>
auto signature_of(Result (F::*)(P...)) -> std::type_identity<plain_t<Result>(declared_t<P>...)>;

template <class F>
constexpr auto find_signature() {
    if constexpr (requires { &F::operator(); }) {
        return decltype(signature_of(&F::operator())){};
    } else {
        static_assert(never<F>, "metakern: the lambda's signature is the kernel's, so 'auto' cannot stand in "
                                "it: declare each parameter as mk::val<T> or mk::span<T>");
        return std::type_identity<void()>{};
    }
}

/// `Result(P...)` for a lambda that takes vals and spans.
template <class F>
using signature_t = typename decltype(find_signature<F>())::type;

using traced_body = function_ref<handle(std::span<const handle>)>;

/// Optional names for the parameters in the generated source.
using parameter_names = std::initializer_list<std::string_view>;

} // namespace metakern::detail
