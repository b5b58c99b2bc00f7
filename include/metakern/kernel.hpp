#pragma once

#include <metakern/detail/parameters.hpp>
#include <metakern/grid.hpp>
#include <metakern/slice.hpp>

namespace metakern {

/// The argument for a local_span parameter: room for `count` elements in each work-group.
template <storable T>
struct local_memory {
    /// `n` counts elements. Nothing is allocated before the launch.
    explicit local_memory(std::size_t n) : count(n) {}
    std::size_t count; ///< elements, not bytes
};

namespace detail {

/// Each of these records one argument of a kernel's call.
handle bind_local(type element, std::size_t count);
handle bind_view(type element, std::size_t count, loader load, const storer* store);

struct kernel_definition;
using kernel_handle = shared<const kernel_definition>;

kernel_handle trace_kernel(std::string_view name, std::span<const parameter> parameters,
                           parameter_names names, traced_body body, place where);
std::string kernel_source(const kernel_handle& k, bool annotated);
/// `bind` records the arguments and fills in their nodes.
void launch_kernel(const kernel_handle& k, const grid& over, function_ref<void(std::span<handle>)> bind);

template <class T, bool ReadOnly, class R>
handle bind_range(R& r) {
    if constexpr (contiguous_range<R>) {
        return bind(r.memory(), metakern::type_of<T>(), role::direct, ReadOnly);
    } else {
        const auto view = view_of(r);
        const auto load = [&](const position& i) { return load_at(view, i).metakern_node; };
        if constexpr (ReadOnly) {
            return bind_view(metakern::type_of<T>(), view.size(), load, nullptr);
        } else {
            const auto write = [&](const position& i, const handle& x) { store_at(view, i, val<T>(x)); };
            const storer store(write);
            return bind_view(metakern::type_of<T>(), view.size(), load, &store);
        }
    }
}

template <class P, class A>
handle bind_argument(A& x) {
    if constexpr (!span_type<P>) {
        if constexpr (device_range<A> && rank_of<A> == 0)
            return convert_to<P>(load_at(x, position(literal(0))));
        else if constexpr (std::is_floating_point_v<bare<A>> && std::is_integral_v<P>)
            static_assert(never<A>, "metakern: this parameter is an integer, and would drop the fraction: "
                                    "convert the argument yourself");
        else if constexpr (std::is_convertible_v<A&, P>)
            return metakern::argument(static_cast<P>(x)).metakern_node;
        else
            static_assert(
                never<A>,
                "metakern: this parameter is an mk::val<T>: pass a T, or declare it as an mk::span");
    } else if constexpr (span_traits<P>::space == address_space::local) {
        if constexpr (std::is_same_v<bare<A>, local_memory<typename P::value_type>>)
            return bind_local(metakern::type_of<typename P::value_type>(), x.count);
        else
            static_assert(
                never<A>,
                "metakern: this parameter is an mk::local_span<T>: pass mk::local_memory<T>(count)");
    } else if constexpr (!range<A>) {
        static_assert(never<A>, "metakern: this parameter is an mk::span: pass a vector or a view");
    } else if constexpr (!std::is_same_v<element_t<A>, typename P::value_type>) {
        static_assert(
            never<A>,
            "metakern: this range's elements are not those of the mk::span: pass mk::cast<T>(range), "
            "or change the parameter");
    } else if constexpr (!span_traits<P>::read_only && !writable_range<A>) {
        static_assert(never<A>,
                      "metakern: this range is read-only: declare the parameter as mk::span<const T>");
    } else {
        return bind_range<typename P::value_type, span_traits<P>::read_only>(x);
    }
    return {};
}

} // namespace detail

/// A typed kernel. Its signature is deduced; see the specialisation.
template <class Signature>
class kernel;

/// A kernel written in C++. Copies share the definition, and any thread may launch it.
template <class Result, class... P>
class kernel<Result(P...)> {
    static_assert(std::is_void_v<Result>,
                  "metakern: a kernel returns nothing: write its results to an mk::span");

public:
    /// Runs `body` once, here. Its parameters are the kernel's, and host numbers in it are literals.
    template <class F>
    kernel(std::string_view name, F body, place where = place::here())
        : kernel(name, {}, std::move(body), where) {}
    /// The same, with names for the parameters in the generated source.
    template <class F>
    kernel(std::string_view name, detail::parameter_names names, F body, place where = place::here())
        : definition_(detail::trace_kernel(
              name, std::array<detail::parameter, sizeof...(P)>{detail::describe_parameter<P>()...}, names,
              [&](std::span<const detail::handle> nodes) {
                  if constexpr (std::is_invocable_v<F&, detail::traced_t<P>...>)
                      detail::call_traced<P...>(body, nodes);
                  return detail::handle{};
              },
              where)) {}

    /// Launches exactly the work-items of `over`, without waiting. A span takes any range, a val a host value
    /// or a device scalar, and a local_span a local_memory.
    template <class... A>
    void operator()(const grid& over, A&&... arguments) const {
        static_assert(sizeof...(A) == sizeof...(P),
                      "metakern: pass the grid, then one argument for each of the kernel's parameters");
        if constexpr (sizeof...(A) == sizeof...(P)) {
            detail::launch_kernel(definition_, over, [&]([[maybe_unused]] std::span<detail::handle> nodes) {
                [[maybe_unused]] std::size_t next = 0;
                ((nodes[next++] = detail::bind_argument<P>(arguments)), ...);
            });
        }
    }
    /// The same, on a queue of your choice.
    template <class... A>
    void operator()(const queue& on, const grid& over, A&&... arguments) const {
        const detail::queue_choice choice(&on);
        (*this)(over, arguments...);
    }

    /// A compile error that asks for a grid.
    template <std::integral Size, class... A>
    void operator()(Size /*size*/, A&&... /*arguments*/) const {
        static_assert(detail::never<Size>, "metakern: pass the number of work-items as mk::grid(n)");
    }

    /// The OpenCL C for contiguous arguments, in its portable form. source_of() shows what a call really ran.
    [[nodiscard]] std::string source() const { return detail::kernel_source(definition_, false); }
    /// source(), with the C++ place of each statement in a comment.
    [[nodiscard]] std::string annotated_source() const { return detail::kernel_source(definition_, true); }

private:
    detail::kernel_handle definition_;
};

/// @{ Takes the signature from a lambda whose parameters are not `auto`.
template <class F>
kernel(std::string_view, F, place = {}) -> kernel<detail::signature_t<F>>;
template <class F>
kernel(std::string_view, detail::parameter_names, F, place = {}) -> kernel<detail::signature_t<F>>;
/// @}

} // namespace metakern
