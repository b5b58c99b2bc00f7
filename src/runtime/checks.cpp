#include "ir/raise.hpp"

#include <metakern/detail/checks.hpp>

namespace metakern::detail {
namespace {

std::string extent_text(std::size_t n) {
    return n == shape::any ? "any" : std::to_string(n);
}

bool fits(std::size_t first, std::size_t count, std::size_t size) {
    return first <= size && count <= size - first;
}

} // namespace

shape common_shape(shape a, shape b) {
    const auto agree = [](std::size_t x, std::size_t y) {
        return x == y || x == shape::any || y == shape::any;
    };
    if (agree(a.rows, b.rows) && agree(a.cols, b.cols))
        return {std::min(a.rows, b.rows), std::min(a.cols, b.cols)};
    if (a.rows == 1 && b.rows == 1)
        raise("mismatched sizes: {} and {} elements. Slice the longer operand", a.cols, b.cols);
    raise("mismatched shapes: {} x {} and {} x {}. Take an roi of the larger operand", extent_text(a.rows),
          extent_text(a.cols), extent_text(b.rows), extent_text(b.cols));
}

void check_definite(shape s) {
    if (s.rows == shape::any || s.cols == shape::any)
        raise("a broadcast has no size of its own ({} x {}): combine it with a matrix", extent_text(s.rows),
              extent_text(s.cols));
}

void check_room(std::size_t needed, std::size_t available) {
    if (needed > available)
        raise("the output is too small: it has {} elements, and the result {}. Resize it first", available,
              needed);
}

void check_slice(std::size_t first, std::size_t count, std::size_t size) {
    if (!fits(first, count, size))
        raise("the slice of {} elements at {} is out of range: there are {} elements", count, first, size);
}

void check_index(std::size_t index, std::size_t size) {
    if (index >= size)
        raise("the index {} is out of range: there are {} elements", index, size);
}

void check_roi(std::size_t row, std::size_t col, shape window, shape parent) {
    if (!fits(row, window.rows, parent.rows) || !fits(col, window.cols, parent.cols))
        raise("the {} x {} region at row {}, column {} lies outside its {} x {} parent", window.rows,
              window.cols, row, col, parent.rows, parent.cols);
}

std::size_t element_count(std::size_t rows, std::size_t cols) {
    std::size_t count = 0;
    if (__builtin_mul_overflow(rows, cols, &count) || rows == shape::any || cols == shape::any)
        raise("{} x {} elements are more than the limit of a 64-bit size", rows, cols);
    return count;
}

std::size_t pitched_extent(std::size_t rows, std::size_t cols, std::size_t channels, std::size_t pitch,
                           std::size_t available) {
    const std::size_t width = element_count(cols, channels);
    if (pitch < width)
        raise("the pitch {} is below the row's width of {} elements. A pitch counts scalars, not bytes or "
              "pixels",
              pitch, width);
    if (element_count(rows, width) == 0)
        return 0;
    const std::size_t leading = element_count(rows - 1, pitch);
    if (!fits(leading, width, available))
        raise("{} rows of {} elements at a pitch of {} need {} elements, and there are {}", rows, width,
              pitch, leading + width, available);
    return leading + width;
}

void fail(std::string_view message) {
    throw error(std::string(message));
}

} // namespace metakern::detail
