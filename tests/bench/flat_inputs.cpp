#include "flat.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <span>

namespace bench {
namespace {

bool takes_two(job what) {
    return what == job::add || what == job::dot || what == job::sort_by_key;
}

/// Integers take their whole range where order matters, and elsewhere stay small enough for any sum of
/// squares.
template <class T>
T value_at(const flat_case& c, std::size_t index, std::uint64_t stream) {
    const std::uint64_t bits = noise(index + (stream << 40U));
    double fraction = double(bits >> 11U) * 0x1p-53;
    if (stream == 0 && c.input != pattern::random)
        fraction =
            c.input == pattern::sorted ? double(index) / double(c.size + c.offset) : double(bits % 8) / 8;
    if constexpr (std::is_floating_point_v<T>)
        return T(c.what == job::maths ? 4 * fraction : 4 * fraction - 1);
    else if (c.what >= job::sort)
        return T((fraction - (std::is_signed_v<T> ? 0.5 : 0)) * 2 *
                 double(std::numeric_limits<std::make_signed_t<T>>::max()));
    else
        return T(fraction * 100 - (std::is_signed_v<T> ? 50 : 0));
}

/// The same for any order of the same elements.
template <class T>
std::uint64_t fingerprint(std::span<const T> values) {
    std::uint64_t total = 0;
    for (const T& x : values) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, &x, sizeof x);
        total += noise(bits);
    }
    return total;
}

template <class T>
bool is_right_number(const workload& w, std::span<const T> a, const T* b, double given) {
    if (w.what == job::min || w.what == job::argmin) {
        const auto least = std::min_element(a.begin(), a.end());
        return given == (w.what == job::min ? double(*least) : double(least - a.begin()));
    }
    long double total = 0;
    double magnitude = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        const auto x = double(a[i]);
        const double term = w.what == job::sum        ? x
                            : w.what == job::abs_sum  ? std::abs(x)
                            : w.what == job::count_if ? double(a[i] < T(w.threshold))
                                                      : x * (w.what == job::dot ? double(b[i]) : x);
        total += term;
        magnitude += std::abs(term);
    }
    return std::abs(given - total) <=
           magnitude * (std::is_same_v<T, float> && w.what != job::count_if ? 1e-6 : 1e-14);
}

template <class T>
bool is_right_order(const workload& w, std::span<const T> a, const T* b, std::span<const T> out) {
    if (w.what != job::sort_by_key)
        return fingerprint(a) == fingerprint(out) &&
               (w.what == job::sort ? std::is_sorted(out.begin(), out.end())
                                    : std::is_sorted(out.rbegin(), out.rend()));
    // A few elements are followed to their stable places.
    for (std::uint64_t probe = 0; probe < 4; ++probe) {
        const std::size_t from = noise(probe) % a.size();
        std::size_t place = 0;
        for (std::size_t i = 0; i < a.size(); ++i)
            place += std::size_t(i < from ? a[i] <= a[from] : a[i] < a[from]);
        if (out[place] != b[from])
            return false;
    }
    return fingerprint(std::span(b, a.size())) == fingerprint(out);
}

template <class T>
bool is_right_array(const workload& w, std::span<const T> a, const T* b, std::span<const T> out) {
    std::size_t kept = 0;
    double running = 0;
    double magnitude = 0;
    std::uint64_t wrapped = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        const auto x = double(a[i]);
        bool right = true;
        switch (w.what) {
            case job::add: right = out[i] == T(a[i] + b[i]); break;
            case job::maths:
                right = i % 61 != 0 ||
                        std::abs(double(out[i]) - (std::exp(-x) * std::log(x + 1) + std::sqrt(x))) < 1e-5;
                break;
            case job::fill: right = out[i] == T(w.threshold); break;
            case job::copy: right = out[i] == a[i]; break;
            case job::reverse: right = out[i] == a[a.size() - 1 - i]; break;
            case job::copy_if:
                right = !(a[i] < T(w.threshold)) || (kept < out.size() && out[kept++] == a[i]);
                break;
            default:
                if constexpr (std::is_floating_point_v<T>)
                    right = std::abs(double(out[i]) - (running += x)) <= 1e-4 * (magnitude += std::abs(x));
                else
                    right = out[i] == T(wrapped += std::uint64_t(a[i]));
        }
        if (!right)
            return false;
    }
    return w.what != job::copy_if || kept == out.size();
}

} // namespace

std::string name_of(const flat_case& c) {
    constexpr std::array jobs{"sum",
                              "abs_sum",
                              "sqr_sum",
                              "dot",
                              "min",
                              "argmin",
                              "count_if",
                              "add",
                              "maths",
                              "fill",
                              "copy",
                              "reverse",
                              "scan",
                              "copy_if",
                              "sort",
                              "sort_by_key",
                              "sort_with_comparator"};
    constexpr std::array types{"uint8", "int16", "int32", "uint32", "int64", "float", "double"};
    constexpr std::array patterns{"", "/sorted", "/few_values"};
    const std::string size =
        std::has_single_bit(c.size) ? fmt::format("2^{}", std::countr_zero(c.size)) : std::to_string(c.size);
    return fmt::format("{}/{}/{}{}{}", jobs[std::size_t(c.what)], types[std::size_t(c.of)], size,
                       c.offset == 0 ? "" : fmt::format("+{}", c.offset), patterns[std::size_t(c.input)]);
}

workload make_workload(const flat_case& c) {
    static std::array<bytes, 2> inputs;
    return with_type(c.of, [&]<class T>(T /*sample*/) {
        for (std::uint64_t stream = 0; stream < (takes_two(c.what) ? 2 : 1); ++stream) {
            inputs[stream].resize((c.offset + c.size) * sizeof(T));
            auto* values = reinterpret_cast<T*>(inputs[stream].data());
            for (std::size_t i = 0; i < c.offset + c.size; ++i)
                values[i] = value_at<T>(c, i, stream);
        }
        const double middle = std::is_unsigned_v<T> ? 50 : 1;
        return workload{
            c.what, c.of, c.size, c.offset, inputs[0].data(), takes_two(c.what) ? inputs[1].data() : nullptr,
            middle};
    });
}

bool is_right(const workload& w, const bytes& result) {
    return with_type(w.of, [&]<class T>(T /*sample*/) {
        const std::span a(static_cast<const T*>(w.a) + w.offset, w.size);
        const T* b = w.b == nullptr ? nullptr : static_cast<const T*>(w.b) + w.offset;
        if (w.what < job::add)
            return is_right_number(w, a, b, from_bytes<double>(result).at(0));
        const std::span out(reinterpret_cast<const T*>(result.data()), result.size() / sizeof(T));
        if (w.what != job::copy_if && out.size() != a.size())
            return false;
        return w.what >= job::sort ? is_right_order(w, a, b, out) : is_right_array(w, a, b, out);
    });
}

} // namespace bench
