#pragma once

#include "cache/hash.hpp"

#include <algorithm>
#include <unordered_map>
#include <vector>

namespace metakern::detail {

/// Values by their whole key, of which only the most recently used are kept. Not thread-safe.
template <class Value>
class bounded_table {
public:
    explicit bounded_table(std::size_t limit) : limit_(limit) {}

    Value* find(std::string_view key) {
        const auto found = slots_.find(key);
        if (found == slots_.end())
            return nullptr;
        found->second.last_used = ++clock_;
        return &found->second.value;
    }

    /// Returns what it evicted, for the caller to destroy outside its lock.
    [[nodiscard]] std::vector<Value> insert(std::string_view key, Value value) {
        std::vector<Value> evicted;
        if (slots_.size() >= limit_) {
            const auto oldest =
                std::min_element(slots_.begin(), slots_.end(), [](const auto& a, const auto& b) {
                    return a.second.last_used < b.second.last_used;
                });
            evicted.push_back(std::move(oldest->second.value));
            slots_.erase(oldest);
        }
        slots_.insert_or_assign(std::string(key), slot{std::move(value), ++clock_});
        return evicted;
    }

    void erase(const std::string& key) { slots_.erase(key); }

private:
    struct slot {
        Value value;
        std::uint64_t last_used;
    };
    struct hasher {
        using is_transparent = void;
        std::size_t operator()(std::string_view key) const { return quick_hash(key); }
    };

    std::size_t limit_;
    std::uint64_t clock_ = 0;
    std::unordered_map<std::string, slot, hasher, std::equal_to<>> slots_;
};

} // namespace metakern::detail
