#pragma once

// Shape checks, compiled once. Each throws mk::error with the numbers involved.

#include <cstddef>
#include <string_view>

namespace metakern::detail {

/// The extent of a range in scalars. A vector is one row.
struct shape {
    /// The extent of a broadcast, which fits any other.
    static constexpr std::size_t any = ~std::size_t{0};
    std::size_t rows, cols;

    [[nodiscard]] std::size_t size() const { return rows * cols; }
    friend bool operator==(const shape&, const shape&) = default;
};

/// The shape that both operands fit.
shape common_shape(shape a, shape b);
/// Refuses a shape that is a broadcast only.
void check_definite(shape s);
void check_room(std::size_t needed, std::size_t available);
void check_slice(std::size_t first, std::size_t count, std::size_t size);
void check_index(std::size_t index, std::size_t size);
void check_roi(std::size_t row, std::size_t col, shape window, shape parent);
/// The elements that `rows` rows of `cols` pixels span. Throws if the pitch is short or `available` is less.
std::size_t pitched_extent(std::size_t rows, std::size_t cols, std::size_t channels, std::size_t pitch,
                           std::size_t available);
/// rows * cols, or an error on overflow.
std::size_t element_count(std::size_t rows, std::size_t cols);
[[noreturn]] void fail(std::string_view message);

} // namespace metakern::detail
