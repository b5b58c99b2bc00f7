#pragma once

// Each command returns the process's exit status.

#include "cache/disk_store.hpp"

#include <metakern/device.hpp>

namespace metakern::cli {

int list_cache(const detail::disk_store& store, bool as_json);
int show_entry(const detail::disk_store& store, const std::string& id_prefix);
int verify_cache(const detail::disk_store& store, bool as_json);
int prune_cache(const detail::disk_store& store, std::uint64_t max_bytes);
int export_cache(const detail::disk_store& store, const std::filesystem::path& folder);

int selftest(const device& on);

/// Prints objects as a JSON array.
void print_json_array(const std::vector<std::string>& objects);

} // namespace metakern::cli
