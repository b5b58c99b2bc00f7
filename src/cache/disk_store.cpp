#include "cache/disk_store.hpp"

#include "cache/hash.hpp"
#include "ir/raise.hpp"
#include "runtime/settings.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

namespace metakern::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view entry_suffix = ".mkcache";
constexpr std::string_view draft_suffix = ".mkdraft-XXXXXX";
constexpr std::uint64_t default_max_megabytes = 1024;
constexpr off_t max_entry_bytes = off_t{1} << 30U;

class descriptor {
public:
    explicit descriptor(int fd) : fd_(fd) {}
    descriptor(const descriptor&) = delete;
    descriptor& operator=(const descriptor&) = delete;
    ~descriptor() {
        if (fd_ >= 0)
            close(fd_);
    }
    operator int() const { return fd_; }

private:
    int fd_;
};

/// Never follows a link, nor waits on a pipe that stands in a file's place.
descriptor open_plain(const fs::path& path) {
    return descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
}

bool starts_with_digest(std::string_view name) {
    return name.size() > digest_length && name.find_first_not_of("0123456789abcdef") == digest_length;
}

bool is_entry_name(std::string_view name) {
    return starts_with_digest(name) && name.substr(digest_length) == entry_suffix;
}

bool is_draft_name(std::string_view name) {
    return starts_with_digest(name) && name.size() == digest_length + draft_suffix.size() &&
           name.substr(digest_length).starts_with(draft_suffix.substr(0, draft_suffix.find('X')));
}

/// An entry holds machine code, so only this user or root may have been able to write it.
bool is_trusted(const struct stat& status) {
    return S_ISREG(status.st_mode) && (status.st_uid == geteuid() || status.st_uid == 0) &&
           (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void make_folders(const fs::path& folder, mode_t mode) {
    if (mkdir(folder.c_str(), mode) != 0 && errno == ENOENT && folder.has_relative_path()) {
        make_folders(folder.parent_path(), mode);
        mkdir(folder.c_str(), mode);
    }
}

/// Calls read or write until all bytes have moved.
template <class Transfer, class Byte>
bool transfer_all(const Transfer& transfer, int fd, Byte* data, std::size_t size) {
    while (size != 0) {
        const ssize_t moved = transfer(fd, data, size);
        if (moved <= 0 && !(moved < 0 && errno == EINTR))
            return false;
        data += std::max<ssize_t>(moved, 0);
        size -= std::size_t(std::max<ssize_t>(moved, 0));
    }
    return true;
}

} // namespace

cache_settings cache_settings::from_environment() {
    std::uint64_t megabytes = default_max_megabytes;
    if (const std::string text = environment("METAKERN_CACHE_MAX_MB"); !text.empty()) {
        const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), megabytes);
        if (failure != std::errc() || end != text.data() + text.size() || megabytes >> 40U != 0)
            raise("METAKERN_CACHE_MAX_MB is \"{}\": set it to a whole number of megabytes", text);
    }
    if (!environment_switch("METAKERN_CACHE", true))
        return {};
    fs::path folder = environment("METAKERN_CACHE_DIR");
    if (const fs::path xdg = environment("XDG_CACHE_HOME"); folder.empty() && xdg.is_absolute())
        folder = xdg / "metakern";
    if (const fs::path home = environment("HOME"); folder.empty() && home.is_absolute())
        folder = home / ".cache" / "metakern";
    std::error_code ignored; // the entry is saved later, perhaps from another working folder
    return {fs::absolute(folder, ignored), environment("METAKERN_CACHE_READ_ONLY_DIR"), megabytes << 20U};
}

fs::path disk_store::path_of(const std::string& id) const {
    return folder_ / (id + std::string(entry_suffix));
}

std::optional<cache_entry> disk_store::read(const std::string& id) const {
    const descriptor fd = open_plain(path_of(id));
    struct stat status {};
    if (folder_.empty() || fstat(fd, &status) != 0 || !is_trusted(status) || status.st_size > max_entry_bytes)
        return std::nullopt;
    std::string bytes(std::size_t(status.st_size), '\0');
    std::optional<cache_entry> entry =
        transfer_all(::read, fd, bytes.data(), bytes.size()) ? decode(bytes) : std::nullopt;
    return entry && entry->key.id() == id ? entry : std::nullopt;
}

std::optional<cache_entry> disk_store::load(const cache_key& key) const {
    const std::string id = key.id();
    std::optional<cache_entry> entry = read(id);
    if (!entry || entry->key != key)
        return std::nullopt;
    utimensat(AT_FDCWD, path_of(id).c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
    return entry;
}

bool disk_store::save(const cache_entry& entry, bool readable_by_all) const {
    const std::string bytes = encode(entry);
    rlimit file_limit{}; // writing past it would end the process with SIGXFSZ
    if (folder_.empty() || getrlimit(RLIMIT_FSIZE, &file_limit) != 0 || bytes.size() > file_limit.rlim_cur)
        return false;
    make_folders(folder_, readable_by_all ? 0755 : 0700);
    const std::string id = entry.key.id();
    // The lock tells prune() that the writer lives. A prune that wins the moment before it costs one more
    // try.
    for (int tries = 0; tries < 3; ++tries) {
        std::string draft = folder_ / (id + std::string(draft_suffix));
        const descriptor fd(mkostemp(draft.data(), O_CLOEXEC));
        if (fd < 0)
            return false;
        flock(fd, LOCK_EX | LOCK_NB);
        if (transfer_all(::write, fd, bytes.data(), bytes.size()) &&
            fchmod(fd, readable_by_all ? 0644 : 0600) == 0 && rename(draft.c_str(), path_of(id).c_str()) == 0)
            return true;
        if (unlink(draft.c_str()) == 0)
            break;
    }
    return false;
}

bool disk_store::remove(const std::string& id) const {
    return unlink(path_of(id).c_str()) == 0;
}

std::vector<std::string> disk_store::names() const {
    std::vector<std::string> found;
    std::error_code failure;
    for (fs::directory_iterator at(folder_, failure); !failure && at != fs::directory_iterator();
         at.increment(failure))
        found.push_back(at->path().filename());
    return found;
}

std::vector<disk_store::file> disk_store::list() const {
    std::vector<file> files;
    for (const std::string& name : names()) {
        struct stat status {};
        if (is_entry_name(name) && lstat((folder_ / name).c_str(), &status) == 0 && S_ISREG(status.st_mode))
            files.push_back({name.substr(0, digest_length), std::uint64_t(status.st_size),
                             std::chrono::seconds(status.st_mtim.tv_sec) +
                                 std::chrono::nanoseconds(status.st_mtim.tv_nsec)});
    }
    std::sort(files.begin(), files.end(), [](const file& a, const file& b) {
        return std::tie(a.last_used, a.id) > std::tie(b.last_used, b.id);
    });
    return files;
}

std::size_t disk_store::prune(std::uint64_t max_bytes) const {
    for (const std::string& name : names()) {
        if (is_draft_name(name) && flock(open_plain(folder_ / name), LOCK_EX | LOCK_NB) == 0)
            unlink((folder_ / name).c_str());
    }
    std::uint64_t total = 0;
    std::size_t removed = 0;
    for (const file& f : list()) {
        total += f.bytes;
        if ((total > max_bytes || max_bytes == 0) && remove(f.id))
            ++removed;
    }
    return removed;
}

} // namespace metakern::detail
