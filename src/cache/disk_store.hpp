#pragma once

// A folder of cache entries that any number of processes share without waiting for one another. An entry
// appears by a rename, so it is whole or absent. Only files that the cache named are ever removed.

#include "cache/entry.hpp"

#include <chrono>
#include <filesystem>
#include <vector>

namespace metakern::detail {

struct cache_settings {
    std::filesystem::path folder;    ///< empty where the cache is off, or the user has no home
    std::filesystem::path read_only; ///< a pre-warmed folder to look in first, if any
    std::uint64_t max_bytes = 0;

    static cache_settings from_environment();
};

class disk_store {
public:
    explicit disk_store(std::filesystem::path folder) : folder_(std::move(folder)) {}

    struct file {
        std::string id;
        std::uint64_t bytes;
        std::chrono::nanoseconds last_used; ///< since the epoch
    };

    /// The entry with exactly this key. A hit counts as a use.
    [[nodiscard]] std::optional<cache_entry> load(const cache_key& key) const;
    /// The entry in a file, unless it is damaged or misnamed, or another user could have written it. Not a
    /// use.
    [[nodiscard]] std::optional<cache_entry> read(const std::string& id) const;
    /// Returns false, and leaves nothing behind, if the entry cannot be written.
    bool save(const cache_entry& entry, bool readable_by_all = false) const;
    bool remove(const std::string& id) const;
    [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
    /// The entries, most recently used first.
    [[nodiscard]] std::vector<file> list() const;
    /// Removes what killed writers left, and the least recently used entries beyond `max_bytes`. Returns how
    /// many entries it removed.
    std::size_t prune(std::uint64_t max_bytes) const;

private:
    [[nodiscard]] std::filesystem::path path_of(const std::string& id) const;
    [[nodiscard]] std::vector<std::string> names() const;

    std::filesystem::path folder_;
};

} // namespace metakern::detail
