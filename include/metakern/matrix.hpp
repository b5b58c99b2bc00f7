#pragma once

/// @file
/// Row-major matrices, and pitched views of them and of images.

#include <metakern/vector.hpp>
#include <metakern/views.hpp>

namespace metakern {

/// See transposed().
template <class View>
class transposed_view : public view_base<transposed_view<View>, typename View::value_type, 2> {
    static_assert(View::channels <= 1, "metakern: transpose the channels of an image one at a time");

public:
    /// That of the base.
    using value_type = typename View::value_type;

    /// Keeps a copy of the view `base`, and so shares its elements.
    explicit transposed_view(const View& base) : base_(base) {}
    METAKERN_ASSIGNS_ELEMENTS(transposed_view)

    /// @{ The base's extent along the other axis.
    [[nodiscard]] std::size_t rows() const { return base_.cols(); }
    [[nodiscard]] std::size_t cols() const { return base_.rows(); }
    /// @}
    /// @{ Records an access to the base's (col, row). See view_base.
    [[nodiscard]] val<value_type> load(const position& row, const position& col) const {
        return base_.load(col, row);
    }
    void store(const position& row, const position& col,
               const val<value_type>& x) const requires writable_range<View> {
        base_.store(col, row, x);
    }
    /// @}
    /// A view of the window whose corner is (row, col). Throws unless it lies inside.
    [[nodiscard]] auto roi(std::size_t row, std::size_t col, std::size_t height, std::size_t width) const {
        detail::check_roi(row, col, {height, width}, {rows(), cols()});
        return transposed_view(base_.roi(col, row, width, height));
    }
    /// @{ A view of one row or column, where the base has them. Throws if it is out of range.
    [[nodiscard]] auto row(std::size_t i) const { return base_.col(i); }
    [[nodiscard]] auto col(std::size_t j) const { return base_.row(j); }
    /// @}
    /// The base again.
    [[nodiscard]] View transposed() const { return base_; }

private:
    View base_;
};

/// A matrix or matrix expression with rows and columns exchanged, without a copy.
template <device_range R>
requires(detail::rank_of<R> == 2) auto transposed(R&& r) {
    return transposed_view<detail::view_t<R>>(detail::view_of(r));
}

/// Rows that start `pitch()` scalars apart in a vector, whose storage it keeps alive. With Channels it is an
/// image of packed pixels: `cols()` counts pixels, and `load` and `store` take the column of a scalar.
template <class T, unsigned Channels = 0>
class matrix_view : public view_base<matrix_view<T, Channels>, std::remove_const_t<T>, 2, Channels> {
    static constexpr std::size_t pixel = Channels == 0 ? 1 : Channels;

public:
    /// T without const.
    using value_type = std::remove_const_t<T>;

    /// @private
    matrix_view(const detail::region& memory, std::size_t rows, std::size_t cols, std::size_t pitch)
        : memory_(memory.part(0, detail::pitched_extent(rows, cols, pixel, pitch, memory.count))),
          rows_(rows), cols_(cols), pitch_(pitch) {}
    METAKERN_ASSIGNS_ELEMENTS(matrix_view)

    /// The height.
    [[nodiscard]] std::size_t rows() const { return rows_; }
    /// The width, in pixels for an image.
    [[nodiscard]] std::size_t cols() const { return cols_; }
    /// Scalars, not bytes or pixels, from the start of one row to the next.
    [[nodiscard]] std::size_t pitch() const { return pitch_; }

    /// A view of the window whose corner is (row, col). Throws unless it lies inside.
    [[nodiscard]] matrix_view roi(std::size_t row, std::size_t col, std::size_t height,
                                  std::size_t width) const {
        detail::check_roi(row, col, {height, width}, {rows_, cols_});
        const std::size_t first = height == 0 || width == 0 ? 0 : row * pitch_ + col * pixel;
        return {memory_.part(first, memory_.count - first), height, width, pitch_};
    }
    /// A view of the scalars of row `i`. Throws if it is out of range.
    [[nodiscard]] vector_view<T> row(std::size_t i) const {
        return vector_view<T>(roi(i, 0, 1, cols_).memory_);
    }
    /// Column `j`: a range, or for an image of several channels an image one pixel wide.
    [[nodiscard]] auto col(std::size_t j) const {
        if constexpr (pixel == 1)
            return strided(vector_view<T>(roi(0, j, rows_, 1).memory_), pitch_);
        else
            return roi(0, j, rows_, 1);
    }
    /// A view with rows and columns exchanged. An image must have one channel.
    [[nodiscard]] auto transposed() const { return metakern::transposed(*this); }

    using view_base<matrix_view, value_type, 2, Channels>::at;
    /// Scalar `j` of row `i`, brought to the host. Throws if it is out of range.
    [[nodiscard]] value_type at(std::size_t i, std::size_t j) const { return row(i).at(j); }

    /// @{ Records an access to a scalar: `col` counts scalars, not pixels. See view_base.
    [[nodiscard]] val<value_type> load(const position& row, const position& col) const {
        return detail::load_from<value_type>(memory_, address(row, col), std::is_const_v<T>);
    }
    void store(const position& row, const position& col, const val<value_type>& x) const
        requires(!std::is_const_v<T>) {
        detail::store_to(memory_, address(row, col), x);
    }
    /// @}
    /// @private
    [[nodiscard]] const detail::region& pitched_memory() const { return memory_; }

private:
    [[nodiscard]] position address(const position& row, const position& col) const {
        return row * argument(pitch_, "pitch") + col;
    }

    detail::region memory_;
    std::size_t rows_, cols_, pitch_;
};

/// `r` as `rows` rows of `cols` elements, `pitch` elements apart. The last row needs no padding. Throws if
/// the pitch is below `cols`, or `r` is too short.
template <contiguous_range R>
auto as_matrix(R&& r, std::size_t rows, std::size_t cols, std::size_t pitch) {
    return matrix_view<detail::viewed_t<R>>(r.memory(), rows, cols, pitch);
}

/// `r` as packed rows.
template <contiguous_range R>
auto as_matrix(R&& r, std::size_t rows, std::size_t cols) {
    return as_matrix(r, rows, cols, cols);
}

/// `r` as `rows` rows of `cols` pixels of packed channels, `pitch` scalars apart.
template <unsigned Channels, contiguous_range R>
auto as_image(R&& r, std::size_t rows, std::size_t cols, std::size_t pitch) {
    static_assert(Channels >= 1 && Channels <= 4, "metakern: an image has 1 to 4 channels");
    return matrix_view<detail::viewed_t<R>, Channels>(r.memory(), rows, cols, pitch);
}

/// `r` as packed rows of pixels.
template <unsigned Channels, contiguous_range R>
auto as_image(R&& r, std::size_t rows, std::size_t cols) {
    return as_image<Channels>(r, rows, cols, detail::element_count(cols, Channels));
}

/// A dense row-major matrix in a device's memory. Copying copies the elements.
template <class T>
class matrix : public view_base<matrix<T>, T, 2> {
public:
    /// No rows or columns, and no storage.
    matrix() = default;
    /// Zeros, or as `fill` says: one value, `uninitialized`, or a range of rows * cols elements.
    template <class... Fill>
    requires(sizeof...(Fill) <= 1)
        matrix(const metakern::queue& on, std::size_t rows, std::size_t cols, const Fill&... fill)
        : elements_(filled(on, detail::element_count(rows, cols), fill...)), rows_(rows), cols_(cols) {}
    /// The same, on the default queue.
    template <class... Fill>
    requires(sizeof...(Fill) <= 1) matrix(std::size_t rows, std::size_t cols, const Fill&... fill)
        : matrix(default_queue(), rows, cols, fill...) {}
    /// On the default queue, row after row. Throws unless there are rows * cols values.
    matrix(std::size_t rows, std::size_t cols, std::initializer_list<T> values)
        : matrix(rows, cols, std::span(values)) {}
    /// Takes over a vector. Throws unless it has rows * cols elements.
    matrix(std::size_t rows, std::size_t cols, vector<T>&& elements) : rows_(rows), cols_(cols) {
        detail::common_shape({1, detail::element_count(rows, cols)}, {1, elements.size()});
        elements_ = std::move(elements);
    }
    /// The elements of a view or expression. An image's channels become columns.
    template <device_range R>
    requires(detail::rank_of<R> == 2) matrix(const R& source)
        : elements_(source), rows_(source.rows()), cols_(detail::shape_of(source).cols) {}

    /// Copies the elements to new storage, on the queue of `other`.
    matrix(const matrix& other) = default;
    /// Takes the storage, and leaves `other` empty.
    matrix(matrix&& other) noexcept { *this = std::move(other); }
    ~matrix() = default;

    /// @{ Takes the shape and elements of `source`. With an equal size, the storage stays.
    template <device_range R>
    requires(detail::rank_of<R> == 2) matrix& operator=(const R& source) {
        const detail::shape shape = detail::shape_of(source);
        elements_ = source;
        rows_ = shape.rows;
        cols_ = shape.cols;
        return *this;
    }
    matrix& operator=(const matrix& other) { // NOLINT(bugprone-unhandled-self-assignment): overlap is handled
        operator=(other.view());
        return *this;
    }
    /// @}
    /// Takes the storage, and leaves `other` empty. Views keep the old storage.
    matrix& operator=(matrix&& other) noexcept {
        elements_ = std::move(other.elements_);
        rows_ = std::exchange(other.rows_, 0);
        cols_ = std::exchange(other.cols_, 0);
        return *this;
    }

    /// The height.
    [[nodiscard]] std::size_t rows() const { return rows_; }
    /// The width.
    [[nodiscard]] std::size_t cols() const { return cols_; }
    /// Elements from one row to the next: always cols().
    [[nodiscard]] std::size_t pitch() const { return cols_; }
    /// The queue on which calls on this matrix run by default.
    [[nodiscard]] const metakern::queue& queue() const { return elements_.queue(); }
    /// @{ All of it, without a copy. The view keeps the storage alive.
    matrix_view<T> view() { return as_matrix(elements_, rows_, cols_); }
    [[nodiscard]] matrix_view<const T> view() const { return as_matrix(elements_, rows_, cols_); }
    /// @}
    /// @{ A view of the elements as one range, row after row.
    vector_view<T> flat() { return elements_.view(); }
    [[nodiscard]] vector_view<const T> flat() const { return elements_.view(); }
    /// @}

    /// @{ A view of a window, row or column, as matrix_view gives it. Throws unless it lies inside.
    auto roi(std::size_t row, std::size_t col, std::size_t height, std::size_t width) {
        return view().roi(row, col, height, width);
    }
    [[nodiscard]] auto roi(std::size_t row, std::size_t col, std::size_t height, std::size_t width) const {
        return view().roi(row, col, height, width);
    }
    auto row(std::size_t i) { return view().row(i); }
    [[nodiscard]] auto row(std::size_t i) const { return view().row(i); }
    auto col(std::size_t j) { return view().col(j); }
    [[nodiscard]] auto col(std::size_t j) const { return view().col(j); }
    /// @}
    /// @{ A view with rows and columns exchanged.
    auto transposed() { return view().transposed(); }
    [[nodiscard]] auto transposed() const { return view().transposed(); }
    /// @}
    /// @{ Element `i`, counted row by row, or element (i, j), brought to the host. Throws if it is out of
    /// range.
    [[nodiscard]] T at(std::size_t i) const { return elements_.at(i); }
    [[nodiscard]] T at(std::size_t i, std::size_t j) const { return view().at(i, j); }
    /// @}

    /// @private
    [[nodiscard]] const detail::region& memory() const { return elements_.memory(); }
    /// @{ Records an access to an element. See view_base.
    [[nodiscard]] val<T> load(const position& row, const position& col) const {
        return view().load(row, col);
    }
    void store(const position& row, const position& col, const val<T>& x) { view().store(row, col, x); }
    /// @}

private:
    template <class... Fill>
    static vector<T> filled(const metakern::queue& on, std::size_t count, const Fill&... fill) {
        if constexpr ((range<const Fill> || ...)) {
            detail::common_shape({1, count}, {1, detail::as_range(fill).size()...});
            return vector<T>(on, fill...);
        } else {
            return vector<T>(on, count, fill...);
        }
    }

    vector<T> elements_;
    std::size_t rows_ = 0;
    std::size_t cols_ = 0;
};

/// Takes the element type of a view or expression.
template <device_range R>
matrix(const R&) -> matrix<element_t<const R>>;

/// A vector repeated along the rows or the columns of whatever matrix it meets.
template <class View, bool PerRow>
class broadcast_view : public view_base<broadcast_view<View, PerRow>, typename View::value_type, 2> {
public:
    /// Keeps a copy of the view `values`, and so shares its elements.
    explicit broadcast_view(const View& values) : values_(values) {}

    /// @{ The number of values along their own axis. Along the other, SIZE_MAX, which fits any extent.
    [[nodiscard]] std::size_t rows() const { return PerRow ? values_.size() : detail::shape::any; }
    [[nodiscard]] std::size_t cols() const { return PerRow ? detail::shape::any : values_.size(); }
    /// @}
    /// Records a read of the value for this row or column. See view_base.
    [[nodiscard]] auto load(const position& row, const position& col) const {
        return detail::load_at(values_, PerRow ? row : col);
    }

private:
    View values_;
};

/// The type of per_row and per_col.
template <bool PerRow>
struct axis {
    /// `values`, one for each row or column, as an operand of a matrix expression.
    template <range R>
    auto operator()(R&& values) const {
        detail::check_borrowable<R>();
        return broadcast_view<detail::view_t<R>, PerRow>(detail::view_of(values));
    }
};

/// As a reduction's option, one result for each row. `per_row(v)` broadcasts v[i] along row i.
inline constexpr axis<true> per_row;
/// As a reduction's option, one result for each column. `per_col(v)` broadcasts v[j] down column j.
inline constexpr axis<false> per_col;

} // namespace metakern
