#pragma once

// How types, constants and names are written in OpenCL C.

#include <metakern/types.hpp>

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace metakern::detail {

/// The bits of the scalar at `bytes`; a signed integer is sign-extended.
std::uint64_t scalar_bits(type t, const void* bytes);

/// An exact literal of the scalar type `t`, the same in every locale.
std::string scalar_literal(type t, std::uint64_t bits);

/// An exact constant expression for a host value of any type.
std::string constant_text(type t, const void* bytes);

/// The type as it lies in memory or among a kernel's arguments, where bool is not allowed.
std::string_view storage_name(type t);

/// A struct's fields in the order in which they lie in memory, as indices into type::fields().
std::vector<unsigned> fields_in_memory(type t);

/// What a program needs before its code: extensions and struct definitions.
class preamble {
public:
    void use(type t);
    void enable(std::string_view extension);
    [[nodiscard]] std::string text() const;
    /// The extensions that the device must have. Doubles count as "cl_khr_fp64".
    [[nodiscard]] const std::vector<std::string>& extensions() const { return extensions_; }
    [[nodiscard]] const std::vector<type>& structs() const { return structs_; }

private:
    std::vector<std::string> extensions_;
    std::vector<type> structs_;
};

constexpr bool is_word_char(char c) {
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
/// Whether OpenCL C gives `name` a meaning of its own.
bool is_reserved(std::string_view name);
/// Throws unless `name` is an identifier. `what` says whose name it is.
void check_identifier(std::string_view name, std::string_view what);
/// The identifiers in `code`, outside comments and strings.
std::vector<std::string_view> identifiers_in(std::string_view code);
/// Whether `code` may wait for its work-group.
bool mentions_barrier(std::string_view code);
/// `code` with each comment and the inside of each string or character literal blanked.
std::string without_comments(std::string_view code);

/// Hands out names that collide with nothing.
class name_pool {
public:
    void reserve(std::string_view name) { taken_.emplace(name); }
    void release(const std::string& name) { taken_.erase(name); }
    [[nodiscard]] bool is_free(const std::string& name) const {
        return !taken_.contains(name) && !is_reserved(name);
    }
    /// `hint` itself if it is free, else with a number.
    std::string take(std::string_view hint);
    /// `hint` with a number, counting from 0.
    std::string take_numbered(std::string_view hint, unsigned first = 0);

private:
    std::unordered_set<std::string> taken_;
    std::unordered_map<std::string, unsigned> next_number_;
};

} // namespace metakern::detail
