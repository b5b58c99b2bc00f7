#pragma once

// Radix sort, least significant digit first.

#include "skeletons/sort_pass.hpp"

#include <optional>

namespace metakern::skeleton {

struct radix_job {
    const detail::sort_request& request;
    const queue& on;
    unsigned first_side;
    type key;
    bool descending;

    [[nodiscard]] unsigned side_read_in(unsigned pass) const { return pass == 0 ? first_side : pass % 2; }
};

/// Maps keys to unsigned integers of the same order. Make it before the launch: the direction is an argument.
class key_order {
public:
    explicit key_order(const radix_job& job)
        : bits_(integer_type(std::max<std::size_t>(job.key.size(), 4), false)), key_(job.key),
          flip_(argument((job.descending ? ~std::uint64_t{0} : 0) ^
                             (job.key.is_signed_integer() ? sign_bit() : 0),
                         "flip")) {}

    [[nodiscard]] any bits(const leaves& element) const {
        const any flip = cast(bits_, flip_);
        if (!key_.is_float())
            return key_.size() >= 4 ? cast(bits_, element[0]) ^ flip
                                    : (cast(bits_, element[0]) ^ flip) & ((1U << 8 * key_.size()) - 1);
        // Negating the magnitude makes -0.0 and 0.0 equal.
        const any raw = bit_cast(bits_, element[0]);
        const any sign = cast(bits_, sign_bit());
        return select(isnan(element[0]), ~cast(bits_, 0), select(raw >= sign, -raw, raw | sign) ^ flip);
    }
    [[nodiscard]] index32 digit(const leaves& element, const index32& shift, unsigned radix) const {
        return index32(bits(element) >> shift) & (radix - 1);
    }

private:
    [[nodiscard]] std::uint64_t sign_bit() const { return std::uint64_t{1} << (8 * key_.size() - 1); }

    type bits_, key_;
    position flip_;
};

/// Each returns the side that holds the result. This one starts from side 0.
unsigned radix_sort_in_chunks(const radix_job& job);
/// Returns nothing if the elements are too large for a tile.
std::optional<unsigned> radix_sort_in_tiles(const radix_job& job);

} // namespace metakern::skeleton
