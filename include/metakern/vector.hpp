#pragma once

#include <metakern/algorithm/copy.hpp>
#include <metakern/algorithm/fill.hpp>

namespace metakern {

/// The type of `uninitialized`.
inline constexpr struct uninitialized_t {
} uninitialized; ///< asks for elements that are left undefined

/// An array in a device's memory. A constructor without a queue uses the source's, or else the default one.
/// Copying copies the elements.
template <class T>
class vector : public view_base<vector<T>, T> {
public:
    /// Empty, with no storage and no queue of its own until it is assigned.
    vector() = default;
    /// @private
    explicit vector(detail::region memory) : memory_(std::move(memory)) {}

    /// Empty, with `on` as its queue, which it keeps when it is resized.
    explicit vector(const metakern::queue& on) : vector(on, 0, uninitialized) {}
    /// `count` elements with undefined values. Throws if the device cannot hold them.
    vector(const metakern::queue& on, std::size_t count, uninitialized_t /*tag*/)
        : memory_(detail::allocate(on, count, sizeof(T))) {}
    /// `count` zeros.
    vector(const metakern::queue& on, std::size_t count) : vector(on, count, uninitialized) {
        detail::zero(memory_, sizeof(T));
    }
    /// `count` copies of `value`.
    vector(const metakern::queue& on, std::size_t count, const T& value) : vector(on, count, uninitialized) {
        metakern::fill(*this, value);
    }
    /// @{ A copy of the elements of a list, or of a host or device range, converted to T.
    vector(const metakern::queue& on, std::initializer_list<T> values) : vector(on, std::span(values)) {}
    template <range R>
    vector(const metakern::queue& on, const R& source)
        : vector(on, detail::as_range(source).size(), uninitialized) {
        detail::copy_range(source, *this);
    }
    vector(const metakern::queue& on, const std::vector<bool>& flags)
        : vector(on, std::vector<std::uint8_t>(flags.begin(), flags.end())) {}
    /// @}

    /// @{ As with a queue first, on the source's queue or else the default one.
    vector(std::size_t count, uninitialized_t tag) : vector(default_queue(), count, tag) {}
    explicit vector(std::size_t count) : vector(default_queue(), count) {}
    vector(std::size_t count, const T& value) : vector(default_queue(), count, value) {}
    vector(std::initializer_list<T> values) : vector(default_queue(), values) {}
    template <range R>
    vector(const R& source) : vector(queue_of(source), source) {}
    vector(const std::vector<bool>& flags) : vector(default_queue(), flags) {}
    /// @}
    /// A copy of the elements between two iterators of one view.
    template <class View>
    vector(const iterator<View>& first, const iterator<View>& last) : vector(subrange(first, last)) {}
    /// The elements between two host iterators.
    template <class It>
    requires requires(It it) {
        T(*it);
        ++it;
    }
    vector(It first, It last) : vector(std::vector<T>(first, last)) {}

    /// Copies the elements to new storage on the queue of `other`, without waiting.
    vector(const vector& other)
        : view_base<vector, T>(), memory_(detail::duplicate(other.memory_, sizeof(T))) {}
    /// Takes the storage, and leaves `other` empty.
    vector(vector&& other) noexcept : memory_(std::exchange(other.memory_, {})) {}
    ~vector() = default;

    /// @{ Takes the size and elements of `source`. With an equal size, the storage stays, and its views see
    /// them.
    template <range R>
    vector& operator=(const R& source) {
        if (memory_.buffer && detail::as_range(source).size() == size())
            detail::copy_range(source, *this);
        else
            *this = vector(memory_.buffer ? queue() : queue_of(source), source);
        return *this;
    }
    vector& operator=(const vector& other) { // NOLINT(bugprone-unhandled-self-assignment): overlap is handled
        operator=(other.view());
        return *this;
    }
    /// @}
    /// Takes the storage and its queue, and leaves `other` empty. Views keep the old storage.
    vector& operator=(vector&& other) noexcept {
        memory_ = std::exchange(other.memory_, {});
        return *this;
    }
    /// As assigning a range.
    vector& operator=(std::initializer_list<T> values) {
        operator=(std::span(values));
        return *this;
    }

    /// Exchanges the storage and queues. Views follow the storage.
    void swap(vector& other) noexcept { std::swap(memory_, other.memory_); }

    /// Keeps the first elements and fills any new ones with `value`. Views keep the old storage.
    void resize(std::size_t count, const T& value = {}) {
        if (count == size())
            return;
        vector resized(queue(), count, uninitialized);
        const std::size_t kept = count < size() ? count : size();
        detail::copy_range(this->slice(0, kept), resized);
        metakern::fill(resized.slice(kept, count - kept), value);
        *this = std::move(resized);
    }

    /// The number of elements. It does not wait.
    [[nodiscard]] std::size_t size() const { return memory_.count; }
    /// The queue on which calls on this vector run by default.
    [[nodiscard]] const metakern::queue& queue() const { return memory_.home(); }
    /// @{ All of it, without a copy. The view keeps the storage alive.
    vector_view<T> view() { return vector_view<T>(memory_); }
    [[nodiscard]] vector_view<const T> view() const { return vector_view<const T>(memory_); }
    /// @}
    /// @private
    [[nodiscard]] const detail::region& memory() const { return memory_; }
    /// @{ Records an access to element `i`. See view_base.
    [[nodiscard]] val<T> load(const position& i) const { return detail::load_from<T>(memory_, i, true); }
    void store(const position& i, const val<T>& x) { detail::store_to(memory_, i, x); }
    /// @}

private:
    detail::region memory_;
};

namespace detail {
template <class T>
inline constexpr std::size_t signature_size<vector<T>> = 1;
}

/// @{ Takes the element type of the source.
template <range R>
vector(const R&) -> vector<element_t<const R>>;
template <range R>
vector(const queue&, const R&) -> vector<element_t<const R>>;
/// @}

} // namespace metakern
