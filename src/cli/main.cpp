#include "cli/commands.hpp"
#include "runtime/json.hpp"

#include <metakern/error.hpp>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace metakern::cli {

void print_json_array(const std::vector<std::string>& objects) {
    fmt::print("[{}{}\n]\n", objects.empty() ? "" : "\n  ", fmt::join(objects, ",\n  "));
}

namespace {

using detail::json_string;

int list_devices(bool as_json) {
    const std::vector<device> all = devices();
    if (all.empty())
        default_device(); // throws, and says what to install
    std::vector<std::string> objects;
    for (const device& d : all) {
        const device_info& info = d.info();
        const char* kind = d.type() == device_type::gpu   ? "gpu"
                           : d.type() == device_type::cpu ? "cpu"
                                                          : "accelerator";
        if (!as_json)
            fmt::print("{}: {} ({}), {} compute units, {} MiB, {}; {}, driver {}\n", objects.size(),
                       info.name, kind, info.compute_units, info.global_memory >> 20U,
                       info.has_doubles ? "doubles" : "no doubles", info.platform, info.driver_version);
        objects.push_back(fmt::format(
            R"({{"index": {}, "name": {}, "type": "{}", "platform": {}, "driver": {}, "compute_units": {}, )"
            R"("memory": {}, "max_allocation": {}, "max_group_size": {}, "doubles": {}}})",
            objects.size(), json_string(info.name), kind, json_string(info.platform),
            json_string(info.driver_version), info.compute_units, info.global_memory, info.max_allocation,
            info.max_group_size, info.has_doubles));
    }
    if (as_json)
        print_json_array(objects);
    return 0;
}

int run(int argc, char** argv) {
    CLI::App app("Inspects metakern's devices and kernel cache.", "metakern");
    app.set_version_flag("--version", METAKERN_VERSION);
    app.require_subcommand(1);
    bool as_json = false;
    const auto listing = [&](CLI::App* command) {
        return command->add_flag("--json", as_json, "Print JSON"), command;
    };

    const CLI::App* devices_command = listing(app.add_subcommand("devices", "List the OpenCL devices"));

    std::string folder;
    std::string argument;
    std::uint32_t megabytes = 0;
    CLI::App* cache =
        app.add_subcommand("cache", "Work on the kernel cache")->require_subcommand(1)->fallthrough();
    cache->add_option("--dir", folder,
                      "The cache's folder, in place of the one that the environment chooses");
    const CLI::App* list =
        listing(cache->add_subcommand("list", "List the entries, most recently used first"));
    CLI::App* show = cache->add_subcommand("show", "Print an entry's options, source and build log");
    show->add_option("id", argument, "The entry's id, or the start of it")->required();
    const CLI::App* verify =
        listing(cache->add_subcommand("verify", "Check every entry; fails if one would not be loaded"));
    CLI::App* prune =
        cache->add_subcommand("prune", "Remove bad entries, and the least recently used beyond the cap");
    const CLI::Option* cap =
        prune->add_option("--max-mb", megabytes, "The cap, in place of METAKERN_CACHE_MAX_MB");
    const CLI::App* clear = cache->add_subcommand("clear", "Remove every entry, and no other file");
    cache
        ->add_subcommand("export",
                         "Copy the entries to a folder that anyone can use as METAKERN_CACHE_READ_ONLY_DIR")
        ->add_option("folder", argument, "The folder to fill")
        ->required();

    CLI::App* test = app.add_subcommand("selftest", "Check the algorithms on a device, and print a report");
    test->add_option("--device", argument,
                     "gpu, cpu, an index or part of a name, in place of METAKERN_DEVICE");
    CLI11_PARSE(app, argc, argv);

    if (*devices_command)
        return list_devices(as_json);
    if (*test)
        return selftest(argument.empty() ? default_device() : find_device(argument));
    const detail::cache_settings settings = detail::cache_settings::from_environment();
    if (folder.empty() && settings.folder.empty())
        throw error("there is no cache folder: the cache is off or HOME is not set. Name one with --dir");
    const detail::disk_store store(folder.empty() ? settings.folder : std::filesystem::path(folder));
    if (*list)
        return list_cache(store, as_json);
    if (*show)
        return show_entry(store, argument);
    if (*verify)
        return verify_cache(store, as_json);
    if (*prune || *clear)
        return prune_cache(store, *clear ? 0 : *cap ? std::uint64_t{megabytes} << 20U : settings.max_bytes);
    return export_cache(store, argument);
}

} // namespace
} // namespace metakern::cli

int main(int argc, char** argv) try {
    return metakern::cli::run(argc, argv);
} catch (const std::exception& failure) {
    std::fprintf(stderr, "metakern: %s\n", failure.what());
    return 1;
}
