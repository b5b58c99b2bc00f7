#pragma once

/// @file
/// The other ways to call an algorithm: with a queue first, and with iterators in place of ranges.

#include <metakern/expression.hpp>

namespace metakern::detail {

template <class T>
inline constexpr bool is_iterator = false;
template <class View>
inline constexpr bool is_iterator<iterator<View>> = true;

/// A range, or an iterator that stands for the rest of its view.
template <class Out>
concept destination = range<Out> || is_iterator<bare<Out>>;

template <destination Out>
decltype(auto) as_output(Out& out) {
    if constexpr (is_iterator<bare<Out>>) {
        return as_output(out.rest());
    } else {
        static_assert(writable_range<Out>, "metakern: the output is read-only: pass a vector or view without "
                                           "const, not an expression");
        return as_range(out);
    }
}
template <device_range Out>
Out as_output(Out&& out) requires(!std::is_reference_v<Out>) {
    as_output(out);
    return std::forward<Out>(out);
}

/// After an iterator pair, a lone iterator is a range as long as the pair.
template <class Arg>
decltype(auto) beside(std::size_t count, Arg&& arg) {
    if constexpr (is_iterator<bare<Arg>>)
        return arg.view().slice(arg.index(), count);
    else if constexpr (std::contiguous_iterator<bare<Arg>>)
        return std::span(arg, count);
    else
        return std::forward<Arg>(arg);
}

/// After an iterator pair, a lone iterator stays as it is.
template <class Arg>
decltype(auto) unchanged(std::size_t count, Arg&& arg) {
    if constexpr (std::contiguous_iterator<bare<Arg>>) {
        static_assert(never<Arg>, "metakern: this call cannot tell where a lone host iterator's range ends: "
                                  "pass the container, or a std::span");
        return beside(count, arg);
    } else {
        return std::forward<Arg>(arg);
    }
}

} // namespace metakern::detail

// NOLINTBEGIN(bugprone-macro-parentheses)
/// Adds `name(queue, ...)` and `name(first, last, ...)`. `adapt` is `beside` or `unchanged`.
#define METAKERN_FORMS_WITH(name, adapt)                                                                     \
    template <class... Chosen, class View, class Other, class... Rest>                                       \
    auto name(const iterator<View>& first, const iterator<Other>& last, Rest&&... rest) {                    \
        auto whole = subrange(first, last);                                                                  \
        return metakern::name<Chosen...>(whole, detail::adapt(whole.size(), std::forward<Rest>(rest))...);   \
    }                                                                                                        \
    template <class... Chosen, std::contiguous_iterator HostIterator, class... Rest>                         \
    auto name(HostIterator first, HostIterator last, Rest&&... rest) {                                       \
        std::span whole(first, last);                                                                        \
        return metakern::name<Chosen...>(whole, detail::adapt(whole.size(), std::forward<Rest>(rest))...);   \
    }                                                                                                        \
    template <class... Chosen, class... Rest>                                                                \
    auto name(const queue& on, Rest&&... rest) {                                                             \
        const detail::queue_choice choice(&on);                                                              \
        return metakern::name<Chosen...>(std::forward<Rest>(rest)...);                                       \
    }
// NOLINTEND(bugprone-macro-parentheses)
/// Adds `name(r, first, last, ...)`, for an algorithm on two ranges of any lengths.
#define METAKERN_SECOND_PAIR(name)                                                                           \
    template <range First, class View, class Other, class... Rest>                                           \
    auto name(const First& r, const iterator<View>& first, const iterator<Other>& last, Rest&&... rest) {    \
        return metakern::name(r, subrange(first, last), std::forward<Rest>(rest)...); /* NOLINT */           \
    }
/// Adds the queue and iterator forms of an algorithm. After a pair, a lone iterator is a range of its length.
#define METAKERN_FORMS(name) METAKERN_FORMS_WITH(name, beside)
