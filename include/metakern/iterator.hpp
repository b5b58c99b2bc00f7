#pragma once

#include <metakern/element.hpp>

namespace metakern {

/// A random-access position in a view, which it keeps alive. A pair of them is a range to every algorithm.
template <class View>
class iterator {
public:
    /// @{ For std::iterator_traits. A reference is a proxy, so there is no pointer.
    using value_type = typename View::value_type;
    using difference_type = std::ptrdiff_t;
    using reference = element<View>;
    using pointer = void;
    using iterator_category = std::random_access_iterator_tag;
    /// @}

    /// Points nowhere, until it is assigned.
    iterator() = default;
    /// At `index` in a copy of `view`. The index is not checked.
    iterator(const View& view, std::size_t index) : view_(view), index_(index) {}
    /// Points to where the other does.
    iterator(const iterator&) = default;
    /// Makes an iterator read-only.
    template <class Mutable>
    requires std::is_convertible_v<Mutable, View> iterator(const iterator<Mutable>& other)
        : view_(other.view()), index_(other.index()) {}
    ~iterator() = default;
    /// Points to where `other` does. No element is copied.
    iterator& operator=(const iterator& other) {
        // Assigning a view would copy its elements.
        if (this != &other) {
            this->~iterator();
            new (this) iterator(other);
        }
        return *this;
    }

    /// The whole view, wherever in it this points.
    [[nodiscard]] const View& view() const { return view_; }
    /// The distance from the start of view().
    [[nodiscard]] std::size_t index() const { return index_; }
    /// The view from here to its end.
    [[nodiscard]] auto rest() const {
        return view_.slice(index_, view_.size() - (index_ < view_.size() ? index_ : view_.size()));
    }

    /// @{ A proxy for the element here, or `n` places on. Each read or write of it is a transfer.
    reference operator*() const { return {view_, index_}; }
    template <std::integral N>
    reference operator[](N n) const {
        return *(*this + difference_type(n));
    }
    /// @}
    /// The element `i` places on, inside a kernel or a stream.
    auto operator[](const detail::located_index& i) const { return rest()[i]; }

    /// @{ Moves on the host alone, with no check of the bounds.
    iterator& operator+=(difference_type n) {
        index_ += std::size_t(n);
        return *this;
    }
    iterator& operator-=(difference_type n) { return *this += -n; }
    iterator& operator++() { return *this += 1; }
    iterator& operator--() { return *this -= 1; }
    iterator operator++(int) { return ++*this - 1; }
    iterator operator--(int) { return --*this + 1; }
    friend iterator operator+(iterator it, difference_type n) { return it += n; }
    friend iterator operator+(difference_type n, iterator it) { return it += n; }
    friend iterator operator-(iterator it, difference_type n) { return it -= n; }
    /// @}

    /// @{ Compares the indices alone, so both must come from the same view.
    template <class Other>
    difference_type operator-(const iterator<Other>& other) const {
        return difference_type(index_ - other.index());
    }
    template <class Other>
    bool operator==(const iterator<Other>& other) const {
        return index_ == other.index();
    }
    template <class Other>
    auto operator<=>(const iterator<Other>& other) const {
        return index_ <=> other.index();
    }
    /// @}

private:
    View view_;
    std::size_t index_ = 0;
};

/// The range [first, last).
template <class View, class Other>
auto subrange(const iterator<View>& first, const iterator<Other>& last) {
    std::ptrdiff_t count = last - first;
    if constexpr (contiguous_range<View> && contiguous_range<Other>) {
        if (first.view().memory().buffer != last.view().memory().buffer)
            detail::fail("the two iterators belong to different vectors");
        count += std::ptrdiff_t(last.view().memory().offset - first.view().memory().offset);
    } else if (!detail::reads_alike(
                   [&](const detail::handle& i) { detail::load_at(first.view(), position(i)); },
                   [&](const detail::handle& i) { detail::load_at(last.view(), position(i)); })) {
        detail::fail("the two iterators belong to different views");
    }
    if (count < 0)
        detail::fail("the first iterator lies after the last");
    return first.view().slice(first.index(), std::size_t(count));
}

} // namespace metakern
