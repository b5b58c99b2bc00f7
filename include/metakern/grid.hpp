#pragma once

#include <array>
#include <cstddef>

namespace metakern {

/// The work-items of a launch, in one to three dimensions.
class grid {
public:
    /// A number for each of x, y and z.
    using extents = std::array<std::size_t, 3>;

    /// @{ Exactly this many work-items, in groups that the library chooses.
    explicit grid(std::size_t nx) : dimensions_(1), size_{nx, 1, 1} {}
    grid(std::size_t nx, std::size_t ny) : dimensions_(2), size_{nx, ny, 1} {}
    grid(std::size_t nx, std::size_t ny, std::size_t nz) : dimensions_(3), size_{nx, ny, nz} {}
    /// @}

    /// This grid in groups of the given size. Where they do not divide it, a typed kernel with no barrier or
    /// group call is padded and guarded, and any other kernel throws.
    [[nodiscard]] grid group(std::size_t nx, std::size_t ny = 1, std::size_t nz = 1) const {
        grid result = *this;
        result.group_ = {nx, ny, nz};
        result.has_group_ = true;
        return result;
    }
    /// This grid with its global ids shifted.
    [[nodiscard]] grid offset(std::size_t x, std::size_t y = 0, std::size_t z = 0) const {
        grid result = *this;
        result.offset_ = {x, y, z};
        return result;
    }

    /// 1 to 3: the number of sizes that it was made from.
    [[nodiscard]] unsigned dimensions() const { return dimensions_; }
    /// Work-items along each dimension; 1 along an unused one.
    [[nodiscard]] const extents& size() const { return size_; }
    /// Whether group() has set the size of a group.
    [[nodiscard]] bool has_group() const { return has_group_; }
    /// What group() set, or else ones.
    [[nodiscard]] const extents& group_size() const { return group_; }
    /// What offset() set, or else zeros.
    [[nodiscard]] const extents& origin() const { return offset_; }
    /// Whether there is no work-item, so that a launch does nothing.
    [[nodiscard]] bool empty() const { return size_[0] == 0 || size_[1] == 0 || size_[2] == 0; }

private:
    unsigned dimensions_;
    bool has_group_ = false;
    extents size_;
    extents group_{1, 1, 1};
    extents offset_{};
};

} // namespace metakern
