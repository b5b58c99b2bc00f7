#pragma once

/// @file
/// What every range has, and how to add a view.

#include <metakern/iterator.hpp>

namespace metakern {

namespace detail {

template <class In, class Out>
void copy_range(const In& in, Out& out);
template <class In, class Out>
void assign_range(const In& in, Out& out);
template <class View>
auto slice_of(const View& view, std::size_t first, std::size_t count);

} // namespace detail

/// The base of every range; derive from it to add a view. `Derived` provides
///
///     std::size_t size() const;
///     val<T> load(const position& i) const;
///     void store(const position& i, const val<T>& x) const;   // if it is writable
///
/// With Rank 2 it provides `rows()`, `cols()`, `load(row, col)` and `store(row, col, x)` in their place. A
/// view must be cheap to copy. Host numbers in `load` and `store` become kernel arguments.
template <class Derived, class T, unsigned Rank = 1, unsigned Channels = 0>
class view_base : public detail::range_tag {
    static_assert(storable<T>, "metakern: adapt this type with METAKERN_STRUCT before using it on a device");

public:
    /// The element; for an image, one channel of a pixel.
    using value_type = T;
    /// 0 for a scalar, 1 for a vector, 2 for a matrix or image.
    static constexpr unsigned rank = Rank;
    /// Scalars in a pixel; 0 for anything but an image.
    static constexpr unsigned channels = Channels;

    /// It holds no state.
    view_base() = default;
    /// Copies no elements.
    view_base(const view_base&) = default;
    /// A view gets its own from METAKERN_ASSIGNS_ELEMENTS.
    view_base& operator=(const view_base&) = delete;
    ~view_base() = default;

    /// The number of scalars in a matrix.
    [[nodiscard]] std::size_t size() const requires(Rank == 2) {
        detail::check_definite(detail::shape_of(self()));
        return detail::shape_of(self()).size();
    }
    /// Whether there is no element. It does not wait.
    [[nodiscard]] bool empty() const { return self().size() == 0; }

    /// An iterator, which holds its own copy of the view. It counts a matrix row by row.
    auto begin() { return iterator(detail::view_of(self()), 0); }
    /// The same; a const container gives a read-only one.
    [[nodiscard]] auto begin() const { return iterator(detail::view_of(self()), 0); }
    /// The iterator size() places after begin().
    auto end() { return iterator(detail::view_of(self()), self().size()); }
    /// The same; a const container gives a read-only one.
    [[nodiscard]] auto end() const { return iterator(detail::view_of(self()), self().size()); }

    /// Elements [first, first + count), without a copy. Throws unless they all lie inside.
    auto slice(std::size_t first, std::size_t count) {
        return detail::slice_of(detail::view_of(self()), first, count);
    }
    /// The same; a const container gives a read-only view.
    [[nodiscard]] auto slice(std::size_t first, std::size_t count) const {
        return detail::slice_of(detail::view_of(self()), first, count);
    }

    /// Element `i`, brought to the host. Throws if it is out of range.
    [[nodiscard]] T at(std::size_t i) const {
        detail::check_index(i, self().size());
        T value{};
        std::span<T> target(&value, 1);
        detail::copy_range(slice(i, 1), target);
        return value;
    }

    /// Waits for a scalar, and brings it to the host.
    [[nodiscard]] T get() const requires(Rank == 0) { return at(0); }
    /// As get(), so `if (s < limit)` waits.
    explicit operator T() const requires(Rank == 0) { return at(0); }

    /// The elements, brought to the host. A matrix gives packed rows.
    [[nodiscard]] std::vector<T> to_host() const {
        if constexpr (std::is_same_v<T, bool>) {
            std::vector<std::uint8_t> bytes(self().size());
            std::span<bool> target(reinterpret_cast<bool*>(bytes.data()), bytes.size());
            detail::copy_range(self(), target);
            return {bytes.begin(), bytes.end()};
        } else {
            std::vector<T> values(self().size());
            detail::copy_range(self(), values);
            return values;
        }
    }

    /// A proxy for element `i`, each read or write of which is a transfer. See element.
    template <std::integral I>
    auto operator[](I i) {
        return element(detail::view_of(self()), std::size_t(i));
    }
    /// The same; a const container's is read-only.
    template <std::integral I>
    auto operator[](I i) const {
        return element(detail::view_of(self()), std::size_t(i));
    }
    /// Element `i`, inside a kernel, a stream or an algorithm's lambda.
    auto operator[](const detail::located_index& i) { return detail::subscript(detail::view_of(self()), i); }
    /// The same; a const container's is read-only.
    auto operator[](const detail::located_index& i) const {
        return detail::subscript(detail::view_of(self()), i);
    }

    /// The scalar at (row, col) of a matrix, inside a typed kernel or an algorithm's lambda.
    template <expression Row, expression Col>
    requires(Rank == 2) auto operator()(const Row& row, const Col& col, place where = place::here()) {
        return cell(self(), row, col, where);
    }
    /// The same; a const container's is read-only.
    template <expression Row, expression Col>
    requires(Rank == 2) auto operator()(const Row& row, const Col& col, place where = place::here()) const {
        return cell(self(), row, col, where);
    }

    /// Copies the elements of a range of the same shape. Throws if the shapes differ.
    template <range R>
    Derived& operator=(const R& source) {
        detail::assign_range(source, self());
        return self();
    }

#define METAKERN_IN_PLACE(symbol)                                                                            \
    /** `r = r op x`, in one kernel. `x` is a value, or a range of the same shape. */                        \
    template <operand X>                                                                                     \
    Derived& operator symbol##=(const X& x) {                                                                \
        detail::assign_range(self() symbol x, self());                                                       \
        return self();                                                                                       \
    }
    METAKERN_IN_PLACE(+)
    METAKERN_IN_PLACE(-)
    METAKERN_IN_PLACE(*)
    METAKERN_IN_PLACE(/)
    METAKERN_IN_PLACE(%)
    METAKERN_IN_PLACE(&)
    METAKERN_IN_PLACE(|)
    METAKERN_IN_PLACE(^)
    METAKERN_IN_PLACE(<<)
    METAKERN_IN_PLACE(>>)
#undef METAKERN_IN_PLACE

private:
    template <class Matrix>
    static auto cell(Matrix& m, const position& row, const position& col, place where) {
        const auto view = detail::view_of(m);
        const detail::handle node = detail::load_directly(
            {row, where}, [&](const position& at) { return view.load(at, col).metakern_node; });
        return std::conditional_t<writable_range<Matrix>, ref<T>, val<T>>(node);
    }

    Derived& self() {
        return static_cast<Derived&>(*this);
    }
    [[nodiscard]] const Derived& self() const {
        return static_cast<const Derived&>(*this);
    }
};

// NOLINTBEGIN(bugprone-macro-parentheses)
/// In a view's class, with its name: makes assignment, also from a view of the same type, copy elements.
#define METAKERN_ASSIGNS_ELEMENTS(View)                                                                      \
    View(const View&) = default;                                                                             \
    View(View&&) noexcept = default;                                                                         \
    ~View() = default;                                                                                       \
    template <::metakern::range Source>                                                                      \
    View& operator=(const Source& source) {                                                                  \
        ::metakern::detail::assign_range(source, *this);                                                     \
        return *this;                                                                                        \
    }                                                                                                        \
    View& operator=(const View& source) { /* NOLINT */                                                       \
        ::metakern::detail::assign_range(source, *this);                                                     \
        return *this;                                                                                        \
    }
// NOLINTEND(bugprone-macro-parentheses)

} // namespace metakern
