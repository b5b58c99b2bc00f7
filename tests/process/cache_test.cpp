#include "cache/bounded_table.hpp"
#include "cache/disk_store.hpp"
#include "harness.hpp"

#include <unistd.h>

using mk::detail::cache_entry;
using mk::detail::disk_store;

namespace {

cache_entry entry_of(const std::string& source, size_t binary_bytes) {
    return {
        {"platform", "1", "device", "2", "3", "", source}, "name", "log", "", std::string(binary_bytes, 'x')};
}

} // namespace

TEST_SUITE_BEGIN("process");

TEST_CASE_FIXTURE(sandbox, "a second run loads what the first built, from a private folder") {
    CHECK(succeed({"sum"}) == one_build);
    CHECK(succeed({"sum"}) == one_hit);
    CHECK(fs::status(cache).permissions() == fs::perms::owner_all);
    CHECK(succeed({"sum"}, {{"METAKERN_CACHE", "off"}}) == one_build);
    CHECK(succeed({"sum"}, {{"METAKERN_CACHE_DIR", ""},
                            {"XDG_CACHE_HOME", folder / "xdg"},
                            {"POCL_CACHE_DIR", DRIVER_CACHE}}) == one_build);
    CHECK(!fs::is_empty(folder / "xdg/metakern"));
}

TEST_CASE_FIXTURE(sandbox, "a damaged entry costs one rebuild") {
    succeed({"sum"});
    const fs::path entry = files().at(0);
    const std::string sound = read_file(entry);
    std::vector<std::string> damaged{"", sound.substr(0, sound.size() / 2), sound + "x"};
    for (const size_t at :
         {size_t{21}, size_t{30}, sound.size() - 200}) // the format's number, a length, the binary
        damaged.emplace_back(sound)[at] ^= 2;
    for (const std::string& bytes : damaged) {
        write_file(entry, bytes);
        CHECK(succeed({"sum"}) == one_build);
        CHECK(succeed({"sum"}) == one_hit);
    }
}

TEST_CASE("no cut and no flipped bit gets past the entry reader") {
    const std::string sound = encode(entry_of("source", 40));
    CHECK(mk::detail::decode(sound)->binary == std::string(40, 'x'));
    for (size_t at = 0; at < sound.size(); ++at) {
        REQUIRE(!mk::detail::decode(sound.substr(0, at)));
        for (int bit = 0; bit < 8; ++bit) {
            std::string flipped = sound;
            flipped[at] = char(flipped[at] ^ 1 << bit);
            REQUIRE(!mk::detail::decode(flipped));
        }
    }
}

TEST_CASE_FIXTURE(sandbox, "another kernel's entry under this one's name is a miss") {
    succeed({"literal", "1"});
    const fs::path first = files().at(0);
    fs::rename(first, folder / "other");
    succeed({"literal", "2"});
    fs::rename(folder / "other", files().at(0));
    CHECK(succeed({"literal", "2"}) == one_build);
}

TEST_CASE_FIXTURE(sandbox, "an entry that another user could have written is not loaded") {
    succeed({"sum"});
    const fs::path entry = files().at(0);
    fs::permissions(entry, fs::perms::group_write, fs::perm_options::add);
    CHECK(succeed({"sum"}) == one_build);
    fs::rename(entry, folder / "elsewhere");
    fs::create_symlink(folder / "elsewhere", entry);
    CHECK(succeed({"sum"}) == one_build);
    if (chown(entry.c_str(), 12345, 12345) == 0)
        CHECK(succeed({"sum"}) == one_build);
    CHECK(succeed({"sum"}) == one_hit);
}

TEST_CASE_FIXTURE(sandbox,
                  "another driver, platform or device is a miss, and a refused binary is built from source") {
    use_pocl(true);
    succeed({"sum"});
    for (const char* fault : {"driver_version", "platform_version", "device_name", "refuses_binaries"})
        CHECK(succeed({"sum"}, {{"DRIVER_FAULT", fault}}) == one_build);
    CHECK(succeed({"sum"}) == one_hit);
    CHECK(files().size() == 4);
}

TEST_CASE_FIXTURE(sandbox,
                  "other options or an edited include are a miss, and arguments are checked after a hit") {
    write_file(folder / "main.cl",
               "#include \"value.h\"\nkernel void set(global int* to) { to[0] = VALUE; }\n");
    write_file(folder / "value.h", "#define VALUE 1\n");
    const std::vector<std::string> scenario{"file", folder / "main.cl"};
    CHECK(contains(succeed(scenario), "value 1"));
    const std::string again = succeed(scenario);
    CHECK(contains(again, one_hit));
    CHECK(contains(again, "was given a vector of float"));
    CHECK(contains(succeed(scenario, {{"OPTION", "-cl-mad-enable"}}), one_build));
    write_file(folder / "value.h", "#define VALUE 2\n");
    CHECK(contains(succeed(scenario), "value 2"));
}

TEST_CASE_FIXTURE(sandbox, "eight processes share an empty folder while it is evicted") {
    succeed({"literals"}, {{"METAKERN_CACHE", "off"}}); // PoCL 3.1 has a race of its own in a cold cache
    for (const char* cap : {"0", "1"}) {
        std::vector<running> all;
        all.reserve(8);
        for (int k = 0; k < 8; ++k)
            all.push_back(
                start(SCENARIO_PROGRAM, {"literals"}, {{"METAKERN_CACHE_MAX_MB", k % 2 == 0 ? cap : "1"}}));
        for (running& process : all)
            CHECK(process.wait().status == 0);
        for (const fs::path& file : files())
            CHECK(file.extension() == ".mkcache");
    }
    CHECK(succeed({"literals"}) == "builds=0 hits=3\n");
}

TEST_CASE_FIXTURE(sandbox, "a writer killed in the middle leaves nothing that lasts") {
    CHECK(play({"sum"}, {{"DISK_FAULT", "kill"}}).status == 128 + SIGKILL);
    CHECK(files().size() == 1);
    CHECK(succeed({"sum"}) == one_build);
    CHECK(files().size() == 1);
    CHECK(succeed({"sum"}) == one_hit);
}

TEST_CASE_FIXTURE(sandbox, "without a usable folder, programs run uncached") {
    SUBCASE("no home") {
        environment = {{"HOME", ""},
                       {"XDG_CACHE_HOME", ""},
                       {"METAKERN_CACHE_DIR", ""},
                       {"POCL_CACHE_DIR", DRIVER_CACHE}};
    }
    SUBCASE("a plain file") {
        write_file(cache, "the user's");
    }
    SUBCASE("a full disk") {
        environment["DISK_FAULT"] = "full";
    }
    CHECK(succeed({"sum"}) == one_build);
    CHECK(succeed({"sum"}) == one_build);
    CHECK(files().empty());
}

TEST_CASE_FIXTURE(sandbox, "a read-only folder is left alone, and an exported cache serves another user") {
    use_pocl(false);
    fs::permissions(folder.path(), fs::perms::all);
    environment["POCL_CACHE_DIR"] = fs::temp_directory_path() / ("metakern-pocl-" + std::to_string(getpid()));
    succeed({"sum"}, {{"POCL_CACHE_DIR", DRIVER_CACHE}});
    CHECK(command({"cache", "export", folder / "shipped"}).status == 0);
    fs::remove(files().at(0));
    fs::permissions(cache, fs::perms(0555));
    CHECK(succeed({"unprivileged_sum"}) == one_build);
    CHECK(succeed({"unprivileged_sum"}, {{"METAKERN_CACHE_READ_ONLY_DIR", folder / "shipped"}}) == one_hit);
    CHECK(files().empty());
    fs::remove_all(environment["POCL_CACHE_DIR"]);
}

TEST_CASE_FIXTURE(sandbox, "a slow save does not hold up the caller, and still happens") {
    use_pocl(true);
    CHECK(succeed({"then_release"},
                  {{"DRIVER_FAULT", "slow_binaries"}, {"RELEASE_FILE", folder / "release"}}) == one_build);
    CHECK(succeed({"literal", "1"}) == one_hit);
}

TEST_CASE_FIXTURE(sandbox, "eviction takes the least recently used entries, and no other file") {
    const disk_store store(cache);
    for (const char* source : {"a", "b", "c"})
        REQUIRE(store.save(entry_of(source, 400'000)));
    for (const fs::path& file : files())
        fs::last_write_time(file, fs::file_time_type::clock::now() - std::chrono::hours(1));
    const std::vector<fs::path> foreign{cache / "notes.mkcache", cache / (std::string(32, 'a') + ".txt"),
                                        cache / "big"};
    for (const fs::path& file : foreign)
        write_file(file, std::string(2'000'000, 'y'));
    CHECK(store.load(entry_of("a", 0).key));
    CHECK(store.load(entry_of("c", 0).key));
    succeed({"literal", "1"}, {{"METAKERN_CACHE_MAX_MB", "1"}});
    CHECK(store.list().size() == 3);
    CHECK(!store.load(entry_of("b", 0).key));
    CHECK(command({"cache", "clear"}).output == "removed 3 entries\n");
    CHECK(files().size() == foreign.size());
}

TEST_CASE("the table in memory keeps only what was used last") {
    mk::detail::bounded_table<int> table(2);
    CHECK(table.insert("a", 1).empty());
    CHECK(table.insert("b", 2).empty());
    CHECK(*table.find("a") == 1);
    CHECK(table.insert("c", 3) == std::vector{2});
    CHECK(table.find("b") == nullptr);
}

TEST_CASE_FIXTURE(sandbox, "the command lists, shows, verifies and prunes") {
    succeed({"sum"});
    cache_entry odd = entry_of("odd", 1);
    odd.name = "a \"b\"\n\xE9\xC3\xA9";
    disk_store(cache).save(odd);
    const std::string id = disk_store(cache).list().at(1).id;
    CHECK(contains(command({"cache", "list"}).output, "sum on"));
    CHECK(contains(command({"cache", "list", "--json"}).output,
                   "\"name\": \"a \\u0022b\\u0022\\u000a\\u00e9\xC3\xA9\""));
    CHECK(contains(command({"cache", "show", id.substr(0, 12)}).output, "kernel void sum("));
    CHECK(contains(command({"cache", "show", "zz"}).output, "0 entries have"));
    CHECK(command({"cache", "verify"}).status == 0);
    write_file(cache / (id + ".mkcache"), "junk");
    CHECK(command({"cache", "verify", "--json"}).status == 1);
    CHECK(command({"cache", "prune"}).output == "removed 1 entries\n");
    CHECK(contains(command({"cache", "list", "--dir", folder / "absent"}).output, "0 entries"));
    CHECK(contains(command({"devices", "--json"}).output, mk::default_device().name()));
    CHECK(contains(command({"selftest", "--device", "no such"}).output, "no such"));
}

TEST_SUITE_END();
