#pragma once

/// @file
/// What `r[i]` returns, for a host index and for a device index.

#include <metakern/range.hpp>

namespace metakern {
namespace detail {

/// A device index with its place.
struct located_index {
    template <device_value I>
    located_index(const I& i, place at = place::here()) : value(i), where(at) {
        static_assert(std::is_integral_v<plain_t<I>> || any_dynamic<I>,
                      "metakern: an index must be an integer: convert it with mk::cast<int>");
    }
    position value;
    place where;
};

using loader = function_ref<handle(const position&)>;
using storer = function_ref<void(const position&, const handle&)>;

/// Records a user's own access to a view, in the trace that `i` belongs to.
handle load_directly(const located_index& i, loader load);
void store_directly(const position& i, const handle& value, storer store, place where);

} // namespace detail

/// `view[i]` for a device index: a ref whose assignment goes through the view's `store`.
template <class View>
class view_ref : public ref<typename View::value_type> {
    using T = typename View::value_type;

public:
    /// @private
    view_ref(const View& view, const detail::located_index& i)
        : ref<T>(detail::load_directly(
              i, [&](const position& at) { return detail::load_at(view, at).metakern_node; })),
          metakern_view(view), metakern_index(i.value) {}
    /// Refers to the same element, and reads nothing anew.
    view_ref(const view_ref&) = default;
    ~view_ref() = default;

    /// @{ Records a store. As with a ref, only the unnamed `view[i]` can be assigned.
    void operator=(const view_ref& other) && { metakern_update(detail::operation::none, {other, place{}}); }
    void operator=(const detail::assigned<T>& x) && { metakern_update(detail::operation::none, x); }
    /// @}
    METAKERN_UPDATES(&&)
    METAKERN_REFUSE_UPDATES(&, "metakern: after 'auto x = a[i]', x is the value that was read: assign to "
                               "a[i], or declare an mk::var")

    [[nodiscard]] auto metakern_storer() const {
        return [this](const position& at, const detail::handle& x) {
            detail::store_at(metakern_view, at, val<T>(x));
        };
    }

    View metakern_view;
    position metakern_index;

private:
    void metakern_update(detail::operation op, const detail::assigned<T>& x) {
        const detail::handle value = op == detail::operation::none
                                         ? detail::convert({}, x.value)
                                         : detail::binary(op, this->metakern_node, x.value);
        detail::store_directly(metakern_index, detail::convert(type_of<T>(), value), metakern_storer(),
                               x.where);
    }
};

namespace detail {

template <class View>
auto subscript(const View& view, const located_index& i) {
    using T = typename View::value_type;
    if constexpr (writable_range<View>)
        return view_ref<View>(view, i);
    else
        return val<T>(load_directly(i, [&](const position& at) { return load_at(view, at).metakern_node; }));
}

} // namespace detail

/// `r[i]` for a host index. Reading it waits for the device. Inside a trace, it is read on the device.
template <class View>
class element {
public:
    /// What reading it gives.
    using value_type = typename View::value_type;

    /// Keeps a copy of the view. The index is checked at each access, not here.
    element(const View& view, std::size_t index) : view_(view), index_(index) {}
    /// Refers to the same element.
    element(const element&) = default;
    ~element() = default;

    /// Waits, and brings the element to the host. Throws if it is out of range.
    operator value_type() const { return view_.at(index_); }
    /// @{ Writes the value to this one element, in a transfer of its own. Throws if it is out of range.
    element& operator=(const value_type& value) {
        static_assert(writable_range<View>,
                      "metakern: this range is read-only: copy it into an mk::vector first");
        detail::check_index(index_, view_.size());
        view_.slice(index_, 1) = std::span(&value, 1);
        return *this;
    }
    element& operator=(const element& other) { // NOLINT(bugprone-unhandled-self-assignment): copies a value
        *this = value_type(other);
        return *this;
    }
    /// @}

    [[nodiscard]] auto metakern_trace() const {
        detail::check_index(index_, view_.size());
        return detail::subscript(view_, {argument(index_, "index"), place{}});
    }

private:
    View view_;
    std::size_t index_;
};

} // namespace metakern
