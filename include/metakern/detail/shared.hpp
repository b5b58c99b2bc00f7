#pragma once

#include <utility>

namespace metakern::detail {

/// The base of objects that public handles share. It spares every user the compile time of <memory>.
class counted {
public:
    counted() = default;
    counted(const counted&) = delete;
    counted& operator=(const counted&) = delete;
    virtual ~counted() = default;

    void retain() const noexcept { __atomic_add_fetch(&owners_, 1, __ATOMIC_RELAXED); }
    void release() const noexcept;
    /// For a table that lists objects without owning them. Fails once the last owner has let go.
    [[nodiscard]] bool retain_if_owned() const noexcept;

private:
    mutable long owners_ = 0;
};

/// Shared ownership of a `counted` object. T may be incomplete except where it is dereferenced.
template <class T>
class shared {
public:
    shared() = default;
    explicit shared(T* object) : object_(object) { retain(); }
    shared(const shared& other) : object_(other.object_) { retain(); }
    shared(shared&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
    shared& operator=(shared other) noexcept {
        std::swap(object_, other.object_);
        return *this;
    }
    ~shared() {
        if (object_ != nullptr)
            object_->release();
    }

    [[nodiscard]] T* get() const { return static_cast<T*>(object_); }
    T* operator->() const { return get(); }
    T& operator*() const { return *get(); }
    explicit operator bool() const { return object_ != nullptr; }
    friend bool operator==(const shared& a, const shared& b) { return a.object_ == b.object_; }

private:
    void retain() const {
        if (object_ != nullptr)
            object_->retain();
    }

    std::conditional_t<std::is_const_v<T>, const counted, counted>* object_ = nullptr;
};

template <class T, class... Args>
shared<T> share(Args&&... args) {
    return shared<T>(new T(std::forward<Args>(args)...));
}

} // namespace metakern::detail
