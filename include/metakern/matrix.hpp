#pragma once

// Row-major matrices, and pitched views of them and of images.

#include <metakern/vector.hpp>
#include <metakern/views.hpp>

namespace metakern {

/// See transposed().
template <class View>
class transposed_view : public view_base<transposed_view<View>, typename View::value_type, 2> {
    static_assert(View::channels <= 1, "metakern: transpose the channels of an image one at a time");

public:
    using value_type = typename View::value_type;

    explicit transposed_view(const View& base) : base_(base) {}
    METAKERN_ASSIGNS_ELEMENTS(transposed_view)

    [[nodiscard]] std::size_t rows() const { return base_.cols(); }
    [[nodiscard]] std::size_t cols() const { return base_.rows(); }
    [[nodiscard]] val<value_type> load(const position& row, const position& col) const {
        return base_.load(col, row);
    }
    void store(const position& row, const position& col,
               const val<value_type>& x) const requires writable_range<View> {
        base_.store(col, row, x);
    }
    [[nodiscard]] auto roi(std::size_t row, std::size_t col, std::size_t height, std::size_t width) const {
        detail::check_roi(row, col, {height, width}, {rows(), cols()});
        return transposed_view(base_.roi(col, row, width, height));
    }
    [[nodiscard]] auto row(std::size_t i) const { return base_.col(i); }
    [[nodiscard]] auto col(std::size_t j) const { return base_.row(j); }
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
    using value_type = std::remove_const_t<T>;

    matrix_view(const detail::region& memory, std::size_t rows, std::size_t cols, std::size_t pitch)
        : memory_(memory.part(0, detail::pitched_extent(rows, cols, pixel, pitch, memory.count))),
          rows_(rows), cols_(cols), pitch_(pitch) {}
    METAKERN_ASSIGNS_ELEMENTS(matrix_view)

    [[nodiscard]] std::size_t rows() const { return rows_; }
    [[nodiscard]] std::size_t cols() const { return cols_; }
    [[nodiscard]] std::size_t pitch() const { return pitch_; }

    /// The window of `height` rows and `width` columns whose corner is (row, col).
    [[nodiscard]] matrix_view roi(std::size_t row, std::size_t col, std::size_t height,
                                  std::size_t width) const {
        detail::check_roi(row, col, {height, width}, {rows_, cols_});
        const std::size_t first = height == 0 || width == 0 ? 0 : row * pitch_ + col * pixel;
        return {memory_.part(first, memory_.count - first), height, width, pitch_};
    }
    /// The scalars of row `i`.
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
    [[nodiscard]] auto transposed() const { return metakern::transposed(*this); }

    using view_base<matrix_view, value_type, 2, Channels>::at;
    /// The scalar at (row, col), brought to the host.
    [[nodiscard]] value_type at(std::size_t i, std::size_t j) const { return row(i).at(j); }

    [[nodiscard]] val<value_type> load(const position& row, const position& col) const {
        return detail::load_from<value_type>(memory_, address(row, col), std::is_const_v<T>);
    }
    void store(const position& row, const position& col, const val<value_type>& x) const
        requires(!std::is_const_v<T>) {
        detail::store_to(memory_, address(row, col), x);
    }
    [[nodiscard]] const detail::region& pitched_memory() const { return memory_; }

private:
    [[nodiscard]] position address(const position& row, const position& col) const {
        return row * argument(pitch_, "pitch") + col;
    }

    detail::region memory_;
    std::size_t rows_, cols_, pitch_;
};

/// `r` as `rows` rows of `cols` elements, `pitch` elements apart. The last row needs no padding.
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

/// A dense row-major matrix in a device's memory. Each constructor also takes a queue first. Copying copies
/// the elements.
template <class T>
class matrix : public view_base<matrix<T>, T, 2> {
public:
    matrix() = default;
    /// Zeros, or as `fill` says: one value, `uninitialized`, or a range of rows * cols elements.
    template <class... Fill>
    requires(sizeof...(Fill) <= 1)
        matrix(const metakern::queue& on, std::size_t rows, std::size_t cols, const Fill&... fill)
        : elements_(filled(on, detail::element_count(rows, cols), fill...)), rows_(rows), cols_(cols) {}
    template <class... Fill>
    requires(sizeof...(Fill) <= 1) matrix(std::size_t rows, std::size_t cols, const Fill&... fill)
        : matrix(default_queue(), rows, cols, fill...) {}
    matrix(std::size_t rows, std::size_t cols, std::initializer_list<T> values)
        : matrix(rows, cols, std::span(values)) {}
    /// Takes over a vector of rows * cols elements.
    matrix(std::size_t rows, std::size_t cols, vector<T>&& elements) : rows_(rows), cols_(cols) {
        detail::common_shape({1, detail::element_count(rows, cols)}, {1, elements.size()});
        elements_ = std::move(elements);
    }
    /// The elements of a view or expression. An image's channels become columns.
    template <device_range R>
    requires(detail::rank_of<R> == 2) matrix(const R& source)
        : elements_(source), rows_(source.rows()), cols_(detail::shape_of(source).cols) {}

    matrix(const matrix& other) = default;
    matrix(matrix&& other) noexcept { *this = std::move(other); }
    ~matrix() = default;

    /// Takes the shape and elements of `source`. With an equal size, the storage stays.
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
    matrix& operator=(matrix&& other) noexcept {
        elements_ = std::move(other.elements_);
        rows_ = std::exchange(other.rows_, 0);
        cols_ = std::exchange(other.cols_, 0);
        return *this;
    }

    [[nodiscard]] std::size_t rows() const { return rows_; }
    [[nodiscard]] std::size_t cols() const { return cols_; }
    [[nodiscard]] std::size_t pitch() const { return cols_; }
    [[nodiscard]] const metakern::queue& queue() const { return elements_.queue(); }
    matrix_view<T> view() { return as_matrix(elements_, rows_, cols_); }
    [[nodiscard]] matrix_view<const T> view() const { return as_matrix(elements_, rows_, cols_); }
    /// The elements as one range, row after row.
    vector_view<T> flat() { return elements_.view(); }
    [[nodiscard]] vector_view<const T> flat() const { return elements_.view(); }

    // As matrix_view's.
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
    auto transposed() { return view().transposed(); }
    [[nodiscard]] auto transposed() const { return view().transposed(); }
    [[nodiscard]] T at(std::size_t i) const { return elements_.at(i); }
    [[nodiscard]] T at(std::size_t i, std::size_t j) const { return view().at(i, j); }

    [[nodiscard]] const detail::region& memory() const { return elements_.memory(); }
    [[nodiscard]] val<T> load(const position& row, const position& col) const {
        return view().load(row, col);
    }
    void store(const position& row, const position& col, const val<T>& x) { view().store(row, col, x); }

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

template <device_range R>
matrix(const R&) -> matrix<element_t<const R>>;

/// A vector repeated along the rows or the columns of whatever matrix it meets.
template <class View, bool PerRow>
class broadcast_view : public view_base<broadcast_view<View, PerRow>, typename View::value_type, 2> {
public:
    explicit broadcast_view(const View& values) : values_(values) {}

    [[nodiscard]] std::size_t rows() const { return PerRow ? values_.size() : detail::shape::any; }
    [[nodiscard]] std::size_t cols() const { return PerRow ? detail::shape::any : values_.size(); }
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
