#pragma once

#include <metakern/vector.hpp>

namespace metakern {

/// The value of a scalar, whose storage it keeps alive. It stands for that value at every position of an
/// expression, and inside an algorithm's lambda.
template <class T>
class scalar_view : public view_base<scalar_view<T>, std::remove_const_t<T>, 0> {
    using U = std::remove_const_t<T>;

public:
    /// @private
    explicit scalar_view(detail::region memory) : memory_(std::move(memory)) {}
    METAKERN_ASSIGNS_ELEMENTS(scalar_view)

    /// Always 1.
    [[nodiscard]] std::size_t size() const { return 1; }
    /// @private
    [[nodiscard]] const detail::region& memory() const { return memory_; }
    /// @{ Records an access to the value; `i` must be 0. See view_base.
    [[nodiscard]] val<U> load(const position& i) const {
        return detail::load_from<U>(memory_, i, std::is_const_v<T>);
    }
    void store(const position& i, const val<U>& x) const requires(!std::is_const_v<T>) {
        detail::store_to(memory_, i, x);
    }
    /// @}
    [[nodiscard]] val<U> metakern_trace() const { return load(literal(0)); }

private:
    detail::region memory_;
};

/// One value in a device's memory, as `sum(r, on_device)` returns it. Arithmetic on it is lazy, and only
/// bringing it to the host waits. Copying copies the value.
template <class T>
class scalar : public view_base<scalar<T>, T, 0> {
public:
    /// Takes over a vector, which must have one element.
    explicit scalar(vector<T> one) : value_(std::move(one)) {}
    /// @{ `value` in new storage, on the given queue or else the default one.
    scalar(const T& value = {}) : value_(1, value) {}
    scalar(const queue& on, const T& value) : value_(on, 1, value) {}
    /// @}
    /// Evaluates an expression of scalars.
    template <device_range R>
    requires(detail::rank_of<R> == 0) scalar(const R& expression) : value_(expression) {}
    /// Copies the value to new storage, without waiting.
    scalar(const scalar& other) : view_base<scalar, T, 0>(), value_(other.value_) {}
    /// Takes the storage. Use `other` again only after assigning to it.
    scalar(scalar&& other) noexcept : value_(std::move(other.value_)) {}
    ~scalar() = default;
    /// Copies the value in place, so that views and expressions see it.
    scalar& operator=(const scalar& other) { // NOLINT(bugprone-unhandled-self-assignment): overlap is handled
        value_ = other.value_;
        return *this;
    }
    /// Takes the storage. Views and expressions keep the old one.
    scalar& operator=(scalar&& other) noexcept {
        value_ = std::move(other.value_);
        return *this;
    }
    /// Evaluates an expression of scalars in place, without waiting.
    template <device_range R>
    requires(detail::rank_of<R> == 0) scalar& operator=(const R& expression) {
        value_ = expression;
        return *this;
    }

    /// Always 1.
    [[nodiscard]] std::size_t size() const { return 1; }
    /// @{ Shares the storage, and keeps it alive.
    scalar_view<T> view() { return scalar_view<T>(memory()); }
    [[nodiscard]] scalar_view<const T> view() const { return scalar_view<const T>(memory()); }
    /// @}
    /// @private
    [[nodiscard]] const detail::region& memory() const { return value_.memory(); }
    /// @{ Records an access to the value; `i` must be 0. See view_base.
    [[nodiscard]] val<T> load(const position& i) const { return value_.load(i); }
    void store(const position& i, const val<T>& x) { value_.store(i, x); }
    /// @}
    [[nodiscard]] val<T> metakern_trace() const { return load(literal(0)); }

private:
    vector<T> value_;
};

/// Takes the type of an expression of scalars.
template <device_range R>
scalar(const R&) -> scalar<element_t<const R>>;

} // namespace metakern
