#pragma once

// The format of a cache entry: a line that names the format, each field as an 8-byte little-endian length and
// its bytes, and the digest of all that. Entries of another format are rebuilt, never migrated.

#include <optional>
#include <string>

namespace metakern::detail {

/// Everything on which a binary depends.
struct cache_key {
    std::string platform, platform_version, device, device_version, driver_version, options, source;

    friend bool operator==(const cache_key&, const cache_key&) = default;
    /// The entry's file name, less its extension.
    [[nodiscard]] std::string id() const;
};

struct cache_entry {
    cache_key key;
    std::string name; ///< of the kernel or file, for listings
    std::string log;
    std::string signatures; ///< of its kernels, which a driver may not report for a binary
    std::string binary;
};

std::string encode(const cache_entry& entry);
/// Empty unless `bytes` are a whole, undamaged entry of this format.
std::optional<cache_entry> decode(std::string_view bytes);

} // namespace metakern::detail
