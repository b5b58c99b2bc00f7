#pragma once

#include <metakern/metakern.hpp>
#include <metakern/struct.hpp>

#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>
#include <sstream>

namespace mk = metakern;

using std::int16_t, std::int32_t, std::int64_t, std::int8_t, std::size_t;
using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

inline constexpr float nan_value = std::numeric_limits<float>::quiet_NaN();
inline constexpr float infinity = std::numeric_limits<float>::infinity();

/// 24 bytes, 13 of them padding.
struct padded {
    int8_t tag;
    double weight;
    int16_t count;
    friend bool operator==(const padded&, const padded&) = default;
};
METAKERN_STRUCT(padded, tag, weight, count)

/// A 2 x 2 matrix, whose product does not commute.
struct mat2 {
    uint32_t a, b, c, d;
    friend bool operator==(const mat2&, const mat2&) = default;
};
METAKERN_STRUCT(mat2, a, b, c, d)

inline constexpr auto times = [](auto x, auto y) {
    return mk::make<mat2>(x.a * y.a + x.b * y.c, x.a * y.b + x.b * y.d, x.c * y.a + x.d * y.c,
                          x.c * y.b + x.d * y.d);
};
/// Has determinant 1, so that long products never collapse to zero.
inline constexpr auto as_mat2 = [](auto x) { return mk::make<mat2>(x + 1U, x, 1U, 1U); };

/// Integers over their whole range, up to 31 bits; floats in [-4, 4).
template <class T>
std::vector<T> random_values(size_t count, unsigned seed = 1) {
    std::mt19937 engine(seed);
    std::vector<T> values(count);
    for (T& x : values)
        x = std::is_floating_point_v<T> ? T(double(engine()) * 0x1p-29 - 4) : T(int32_t(engine()) >> 1);
    return values;
}

template <class T>
std::vector<T> sequence(size_t count, T first = 0) {
    std::vector<T> values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

/// `f` of each index below `count`.
template <class F>
auto tabulate(size_t count, const F& f) {
    std::vector<decltype(f(count))> values;
    for (size_t i = 0; i < count; ++i)
        values.push_back(f(i));
    return values;
}

inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

inline size_t occurrences(std::string_view text, std::string_view part) {
    size_t count = 0;
    for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
        ++count;
    return count;
}

/// Checks that `work` throws an mk::error whose message holds each of `parts`.
template <class Work>
void check_error(const Work& work, std::initializer_list<std::string> parts,
                 mk::place where = mk::place::here()) {
    INFO("at line ", where.line);
    std::string message;
    try {
        work();
    } catch (const mk::error& failure) {
        message = failure.what();
    }
    REQUIRE_MESSAGE(!message.empty(), "nothing was thrown");
    for (const std::string& part : parts)
        CHECK_MESSAGE(contains(message, part), "\"", part, "\" is not in: ", message);
}

/// "file.cpp:line" for the line `offset` below the caller's.
inline std::string line_here(int offset = 0, mk::place where = mk::place::here()) {
    return std::filesystem::path(where.file).filename().string() + ":" +
           std::to_string(int(where.line) + offset);
}

/// Kernels built or loaded so far.
inline uint64_t kernels_made() {
    return mk::stats().builds + mk::stats().disk_hits;
}

/// The largest group up to `wanted` that the device allows.
inline size_t group_of(size_t wanted) {
    return std::min(wanted, mk::default_device().info().max_group_size);
}

/// `size`, or on Oclgrind, which interprets kernels, one of the same parity that still spans several tiles.
inline size_t scaled(size_t size) {
    return mk::default_device().info().platform == "Oclgrind" && size > 10000 ? 9000 + size % 1000 : size;
}

/// Sizes just below, at and above the tiles of every schedule, in rising order.
inline std::vector<size_t> tile_edges() {
    std::vector<size_t> sizes{0, 1, 2, 3, 33};
    for (const size_t edge :
         {256, 1280, 1792, 2048, 4096, 8192, 32768, 65536, 4352 * 128, 7680 * 80, 8192 * 160}) {
        if (scaled(edge) == edge)
            sizes.insert(sizes.end(), {edge - 1, edge, edge + 1});
    }
    return sizes;
}

/// A folder that is removed with this object. Its name holds a space and an accent.
class temporary_folder {
public:
    temporary_folder() {
        std::string pattern = std::filesystem::temp_directory_path() / "metakern t\u00e9st-XXXXXX";
        REQUIRE(mkdtemp(pattern.data()) != nullptr);
        path_ = pattern;
    }
    temporary_folder(const temporary_folder&) = delete;
    temporary_folder& operator=(const temporary_folder&) = delete;
    ~temporary_folder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

inline void write_file(const std::filesystem::path& path, std::string_view bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
}

inline std::string read_file(const std::filesystem::path& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
}

template <class T>
struct doctest::StringMaker<std::vector<T>> {
    static String convert(const std::vector<T>& values) {
        std::ostringstream text;
        text << values.size() << " values:";
        if constexpr (std::is_arithmetic_v<T>) {
            for (size_t i = 0; i < std::min<size_t>(values.size(), 24); ++i)
                text << ' ' << +values[i];
        }
        return text.str().c_str();
    }
};
