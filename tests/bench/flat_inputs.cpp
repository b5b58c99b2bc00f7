#include "flat.hpp"

#include <bit>

namespace bench {
namespace {

/// Where element `i` lies in the range of its values, from 0 to 1.
double level_at(const flat_case& c, content kind, std::size_t i, std::uint64_t stream) {
    const double random = fraction_at(i + (stream << 40U));
    const auto rising = [&](std::size_t first, std::size_t last) {
        return (double(i - first) + random) / double(last - first + 1);
    };
    if (kind == content::two_ascending)
        return i < c.size / 2 ? rising(0, c.size / 2) : rising(c.size / 2, c.size);
    if (kind == content::ascending || (stream == 0 && c.input == pattern::sorted))
        return rising(0, c.size);
    return stream == 0 && c.input == pattern::few_values ? double(noise(i) % 8) / 8 : random;
}

template <class T>
T value_at(const flat_case& c, content kind, std::size_t i, std::uint64_t stream) {
    if constexpr (is_record<T>) {
        return {value_at<float>(c, kind, i, stream + 2), value_at<std::int32_t>(c, kind, i, stream),
                std::uint16_t(noise(i)), std::int16_t(noise(i) >> 16U)};
    } else {
        const double level = level_at(c, kind, i, stream);
        switch (kind) {
            case content::positive: return T(4 * level);
            case content::binned: return T(unsigned(level * bins));
            case content::high_but_last:
            case content::high:
                return kind != content::high && i + 1 == c.size ? T(0) : T(threshold<T>() + T(50 * level));
            case content::runs: {
                const std::size_t run = (i + noise(i / 4) % 4) / 4;
                return T(run % 100);
            }
            default:
                if constexpr (std::is_floating_point_v<T>)
                    return T(4 * level - 1);
                else
                    return T((level - (std::is_signed_v<T> ? 0.5 : 0)) *
                             (kind == content::small
                                  ? 100
                                  : 2 * double(std::numeric_limits<std::make_signed_t<T>>::max())));
        }
    }
}

/// A permutation of the numbers below `size`: one of the next power of two, repeated until it lands inside.
std::uint32_t shuffled(std::uint64_t i, std::size_t size) {
    const auto bits = unsigned(std::bit_width(size));
    do {
        for (int round = 0; round < 2; ++round) {
            i = (i * 0x9E3779B97F4A7C15U + 1) & ((std::uint64_t{1} << bits) - 1);
            i ^= i >> (bits / 2 + 1);
        }
    } while (i >= size);
    return std::uint32_t(i);
}

template <class F>
const void* generate(bytes& memory, const flat_case& c, const F& value) {
    using T = decltype(value(0));
    memory.clear(); // so that growing copies nothing
    memory.resize((c.offset + c.size) * sizeof(T));
    auto* values = reinterpret_cast<T*>(memory.data());
    std::fill_n(values, c.offset, T{});
    for_indices(c.size, [&](std::size_t i) { values[c.offset + i] = value(i); });
    return values;
}

} // namespace

workload make_workload(const flat_case& c) {
    static std::array<bytes, 3> memory;
    const job_traits& t = traits(c.what);
    const auto input = [&](bytes& into, content kind, std::uint64_t stream) {
        return kind == content::none ? nullptr : with_type(c.of, [&]<class T>(T /*sample*/) {
            return generate(into, c, [&](std::size_t i) { return value_at<T>(c, kind, i, stream); });
        });
    };
    return {c.what,
            c.of,
            c.size,
            c.offset,
            input(memory[0], t.a, 0),
            t.b == content::same ? input(memory[1], t.a, 0) : input(memory[1], t.b, 1),
            t.has(job_traits::indexed)
                ? generate(memory[2], c, [&](std::size_t i) { return shuffled(i, c.size); })
                : nullptr,
            c.way == interface::host};
}

} // namespace bench
