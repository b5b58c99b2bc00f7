#pragma once

#include <cstdint>
#include <string>

namespace metakern::detail {

/// XXH3, of 64 bits.
std::uint64_t quick_hash(std::string_view bytes);
/// XXH3, of 128 bits, as 32 hexadecimal digits.
std::string digest(std::string_view bytes);

inline constexpr std::size_t digest_length = 32;

} // namespace metakern::detail
