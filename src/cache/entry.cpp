#include "cache/entry.hpp"

#include "cache/hash.hpp"

#include <array>
#include <cstring>

namespace metakern::detail {
namespace {

constexpr std::string_view format_line = "metakern cache entry 2\n";

auto key_fields(auto& key) {
    return std::array{&key.platform,       &key.platform_version, &key.device, &key.device_version,
                      &key.driver_version, &key.options,          &key.source};
}

auto other_fields(auto& entry) {
    return std::array{&entry.name, &entry.log, &entry.signatures, &entry.binary};
}

void put(std::string& bytes, const auto& fields) {
    for (const std::string* field : fields) {
        const std::uint64_t length = field->size();
        bytes.append(reinterpret_cast<const char*>(&length), sizeof length);
        bytes += *field;
    }
}

bool take(std::string_view& bytes, const auto& fields) {
    for (std::string* field : fields) {
        std::uint64_t length = 0;
        if (bytes.size() < sizeof length)
            return false;
        std::memcpy(&length, bytes.data(), sizeof length);
        bytes.remove_prefix(sizeof length);
        if (bytes.size() < length)
            return false;
        *field = bytes.substr(0, length);
        bytes.remove_prefix(length);
    }
    return true;
}

std::string encode(const cache_key& key) {
    std::string bytes(format_line);
    put(bytes, key_fields(key));
    return bytes;
}

} // namespace

std::string cache_key::id() const {
    return digest(encode(*this));
}

std::string encode(const cache_entry& entry) {
    std::string bytes = encode(entry.key);
    put(bytes, other_fields(entry));
    return bytes += digest(bytes);
}

std::optional<cache_entry> decode(std::string_view bytes) {
    if (bytes.size() < format_line.size() + digest_length || !bytes.starts_with(format_line))
        return std::nullopt;
    std::string_view body = bytes.substr(0, bytes.size() - digest_length);
    if (!bytes.ends_with(digest(body)))
        return std::nullopt;
    body.remove_prefix(format_line.size());
    cache_entry entry;
    if (!take(body, key_fields(entry.key)) || !take(body, other_fields(entry)) || !body.empty())
        return std::nullopt;
    return entry;
}

} // namespace metakern::detail
