#pragma once

#include <metakern/detail/parameters.hpp>
#include <metakern/detail/shared.hpp>

#include <vector>

namespace metakern {
namespace detail {

struct function_definition;
using function_handle = shared<const function_definition>;

function_handle trace_function(std::string_view name, type result, std::span<const parameter> parameters,
                               parameter_names names, traced_body body, place where);
function_handle text_function(std::string_view name, type result, std::span<const parameter> parameters,
                              std::string_view source, std::span<const function_handle> uses, place where);
handle call_function(const function_handle& callee, std::initializer_list<operand> arguments);

/// Any function, as one that hand-written text calls.
struct any_function {
    function_handle definition;
};

} // namespace detail

/// A device function. `Signature` is a function type; see the specialisation.
template <class Signature>
class function;

/// A named device function, printed once in each kernel that uses it. In the signature, a parameter is a
/// plain type or a span, as in `function<float(span<const float>, int)>`.
template <class Result, class... P>
class function<Result(P...)> : public detail::any_function {
public:
    /// From a lambda, which runs once, here, with `names` for its parameters. Host numbers in it are
    /// literals.
    template <class F>
    requires std::is_invocable_v<F&, detail::traced_t<P>...>
    function(std::string_view name, detail::parameter_names names, F body, place where = place::here())
        : any_function{detail::trace_function(
              name, result_type(), parameters(), names,
              [&](std::span<const detail::handle> nodes) {
                  if constexpr (std::is_void_v<Result>) {
                      detail::call_traced<P...>(body, nodes);
                      return detail::handle{};
                  } else {
                      return detail::convert_to<Result>(detail::call_traced<P...>(body, nodes));
                  }
              },
              where)} {}
    /// The same, with generated names for the parameters.
    template <class F>
    requires std::is_invocable_v<F&, detail::traced_t<P>...> function(std::string_view name, F body,
                                                                      place where = place::here())
        : function(name, {}, std::move(body), where) {}

    /// From its whole definition in OpenCL C, which may call the functions in `uses`. Unless it takes a
    /// writable span or returns nothing, it must have no side effects.
    function(std::string_view name, std::string_view source,
             std::initializer_list<detail::any_function> uses = {}, place where = place::here()) {
        std::vector<detail::function_handle> callees;
        for (const detail::any_function& use : uses)
            callees.push_back(use.definition);
        definition = detail::text_function(name, result_type(), parameters(), source, callees, where);
    }

    /// Records a call in the running trace, and returns its val, if any. Values convert as in C++.
    template <class... A>
    auto operator()(const A&... arguments) const {
        static_assert(sizeof...(A) == sizeof...(P),
                      "metakern: pass one argument for each of the function's parameters");
        if constexpr (sizeof...(A) == sizeof...(P)) {
            [[maybe_unused]] const detail::handle result =
                detail::call_function(definition, {pass<P>(arguments)...});
            if constexpr (!std::is_void_v<Result>)
                return val<Result>(result);
        }
    }

private:
    static type result_type() {
        if constexpr (std::is_void_v<Result>)
            return {};
        else
            return type_of<Result>();
    }
    static std::array<detail::parameter, sizeof...(P)> parameters() {
        return {detail::describe_parameter<P>()...};
    }

    template <class Parameter, class A>
    static auto pass(const A& x) {
        if constexpr (detail::span_type<Parameter>) {
            static_assert(std::is_convertible_v<A, Parameter>,
                          "metakern: this parameter takes a span of the same type and address space");
            return detail::operand(x.node());
        } else {
            static_assert(detail::converts<detail::plain_t<A>, Parameter>(),
                          "metakern: this argument does not convert to the function's parameter: use "
                          "mk::cast or mk::make");
            return detail::lowered(x);
        }
    }
};

/// @{ Takes the signature from a lambda whose parameters are not `auto`.
template <class F>
function(std::string_view, F, place = {}) -> function<detail::signature_t<F>>;
template <class F>
function(std::string_view, detail::parameter_names, F, place = {}) -> function<detail::signature_t<F>>;
/// @}

} // namespace metakern
