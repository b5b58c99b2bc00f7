#pragma once

#include <metakern/vector.hpp>

namespace metakern {

/// One value in a device's memory, without ownership of its own. It stands for that value at every position
/// of an expression, and inside an algorithm's lambda.
template <class T>
class scalar_view : public view_base<scalar_view<T>, T, 0> {
public:
    explicit scalar_view(detail::region memory) : memory_(std::move(memory)) {}
    METAKERN_ASSIGNS_ELEMENTS(scalar_view)

    [[nodiscard]] std::size_t size() const { return 1; }
    [[nodiscard]] const detail::region& memory() const { return memory_; }
    [[nodiscard]] val<T> load(const position& i) const { return detail::load_from<T>(memory_, i, false); }
    void store(const position& i, const val<T>& x) const { detail::store_to(memory_, i, x); }
    [[nodiscard]] val<T> metakern_trace() const { return load(literal(0)); }

private:
    detail::region memory_;
};

/// One value in a device's memory, as `sum(r, on_device)` returns it. Arithmetic on it is lazy, and only
/// get() waits. Copying copies the value.
template <class T>
class scalar : public view_base<scalar<T>, T, 0> {
public:
    explicit scalar(vector<T> one) : value_(std::move(one)) {}
    scalar(const T& value = {}) : value_(1, value) {}
    scalar(const queue& on, const T& value) : value_(on, 1, value) {}
    /// Evaluates an expression of scalars.
    template <device_range R>
    requires(detail::rank_of<R> == 0) scalar(const R& expression) : value_(expression) {}
    scalar(const scalar& other) : view_base<scalar, T, 0>(), value_(other.value_) {}
    scalar(scalar&& other) noexcept : value_(std::move(other.value_)) {}
    ~scalar() = default;
    scalar& operator=(const scalar& other) { // NOLINT(bugprone-unhandled-self-assignment): overlap is handled
        value_ = other.value_;
        return *this;
    }
    scalar& operator=(scalar&& other) noexcept {
        value_ = std::move(other.value_);
        return *this;
    }
    template <device_range R>
    requires(detail::rank_of<R> == 0) scalar& operator=(const R& expression) {
        value_ = expression;
        return *this;
    }

    [[nodiscard]] std::size_t size() const { return 1; }
    [[nodiscard]] scalar_view<T> view() const { return scalar_view<T>(memory()); }
    [[nodiscard]] const detail::region& memory() const { return value_.memory(); }
    [[nodiscard]] val<T> load(const position& i) const { return value_.load(i); }
    void store(const position& i, const val<T>& x) { value_.store(i, x); }
    [[nodiscard]] val<T> metakern_trace() const { return load(literal(0)); }

private:
    vector<T> value_;
};

template <device_range R>
scalar(const R&) -> scalar<element_t<const R>>;

} // namespace metakern
