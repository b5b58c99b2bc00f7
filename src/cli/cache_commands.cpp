#include "cli/commands.hpp"
#include "ir/raise.hpp"
#include "runtime/json.hpp"

#include <fmt/chrono.h>

namespace metakern::cli {
namespace {

using detail::cache_entry;
using detail::disk_store;
using detail::json_string;

constexpr std::string_view unusable = "damaged, of another format, or writable by another user";

} // namespace

int list_cache(const disk_store& store, bool as_json) {
    std::vector<std::string> objects;
    std::uint64_t total = 0;
    for (const disk_store::file& f : store.list()) {
        const std::optional<cache_entry> entry = store.read(f.id);
        const cache_entry shown = entry.value_or(cache_entry{});
        const std::string used = fmt::format(
            "{:%FT%TZ}",
            fmt::gmtime(std::time_t(std::chrono::duration_cast<std::chrono::seconds>(f.last_used).count())));
        total += f.bytes;
        if (!as_json)
            fmt::print("{}  {:>9}  {}  {}\n", f.id.substr(0, 12), f.bytes, used,
                       entry ? fmt::format("{} on {}", shown.name, shown.key.device) : std::string(unusable));
        objects.push_back(fmt::format(
            R"({{"id": "{}", "bytes": {}, "last_used": "{}", "usable": {}, "name": {}, "device": {}, "driver": {}}})",
            f.id, f.bytes, used, entry.has_value(), json_string(shown.name), json_string(shown.key.device),
            json_string(shown.key.driver_version)));
    }
    if (as_json)
        print_json_array(objects);
    else
        fmt::print("{} entries, {} bytes, in {}\n", objects.size(), total, store.folder().string());
    return 0;
}

int show_entry(const disk_store& store, const std::string& id_prefix) {
    std::vector<disk_store::file> files = store.list();
    std::erase_if(files, [&](const disk_store::file& f) { return !f.id.starts_with(id_prefix); });
    if (files.size() != 1)
        detail::raise("{} entries have an id that starts with \"{}\": see `metakern cache list`",
                      files.size(), id_prefix);
    const std::optional<cache_entry> entry = store.read(files[0].id);
    if (!entry)
        detail::raise("the entry {} is {}", files[0].id, unusable);
    const detail::cache_key& key = entry->key;
    fmt::print("name: {}\ndevice: {} ({}), driver {}\nplatform: {} ({})\noptions: {}\nbinary: {} "
               "bytes\n\nsource:\n{}\nlog:\n{}\n",
               entry->name, key.device, key.device_version, key.driver_version, key.platform,
               key.platform_version, key.options, entry->binary.size(), key.source, entry->log);
    return 0;
}

int verify_cache(const disk_store& store, bool as_json) {
    std::vector<std::string> objects;
    std::size_t bad = 0;
    for (const disk_store::file& f : store.list()) {
        const bool usable = store.read(f.id).has_value();
        bad += usable ? 0 : 1;
        if (!usable && !as_json)
            fmt::print("{} is {}\n", f.id, unusable);
        objects.push_back(fmt::format(R"({{"id": "{}", "usable": {}}})", f.id, usable));
    }
    if (as_json)
        print_json_array(objects);
    else
        fmt::print("{} entries, {} bad{}\n", objects.size(), bad,
                   bad == 0 ? "" : "; `metakern cache prune` removes them");
    return bad == 0 ? 0 : 1;
}

int prune_cache(const disk_store& store, std::uint64_t max_bytes) {
    std::size_t removed = 0;
    for (const disk_store::file& f : store.list())
        removed += max_bytes != 0 && !store.read(f.id) && store.remove(f.id) ? 1 : 0;
    removed += store.prune(max_bytes);
    fmt::print("removed {} entries\n", removed);
    std::uint64_t left = 0;
    for (const disk_store::file& f : store.list())
        left += f.bytes;
    if (left > max_bytes)
        detail::raise("{} bytes remain in {}: check its permissions", left, store.folder().string());
    return 0;
}

int export_cache(const disk_store& store, const std::filesystem::path& folder) {
    const disk_store target(folder);
    std::size_t copied = 0;
    for (const disk_store::file& f : store.list()) {
        const std::optional<cache_entry> entry = store.read(f.id);
        if (entry && !target.save(*entry, true))
            detail::raise("cannot write to {}: check its permissions and free space", folder.string());
        copied += entry ? 1 : 0;
    }
    fmt::print("exported {} entries to {}\n", copied, folder.string());
    return 0;
}

} // namespace metakern::cli
