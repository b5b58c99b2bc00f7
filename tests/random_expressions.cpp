#include "random_expressions.hpp"

#include <metakern/metakern.hpp>
#include <metakern/skeleton.hpp>

#include <functional>
#include <optional>
#include <random>
#include <variant>

namespace {

namespace mk = metakern;
using mk::skeleton::any;

using number = std::variant<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                            std::uint32_t, std::int64_t, std::uint64_t, float, double>;
constexpr std::size_t type_count = std::variant_size_v<number>;
/// Nothing where C++ leaves the result undefined, or a float was rounded: devices may fuse operations.
using outcome = std::optional<number>;

enum class op {
    input,
    constant,
    cast,
    negate,
    invert,
    logical_not,
    abs,
    select,
    add,
    subtract,
    multiply,
    divide,
    remainder,
    bit_and,
    bit_or,
    bit_xor,
    shift_left,
    shift_right,
    less,
    less_equal,
    equal,
    not_equal,
    logical_and,
    logical_or,
    min,
    max,
    count
};

struct tree {
    op is;
    std::size_t input = 0;
    number sample; ///< a constant's value, or a value of the type to cast to
    std::vector<tree> operands;
};

template <std::size_t Index = 0>
number number_of(std::size_t type, std::uint64_t bits) {
    using T = std::variant_alternative_t<Index, number>;
    if constexpr (Index + 1 < type_count) {
        if (type != Index)
            return number_of<Index + 1>(type, bits);
    }
    const int small = int(bits >> 8U & 31U) - 12;
    if constexpr (std::is_floating_point_v<T>)
        return T(small) / 4;
    else
        return bits % 8 == 0 ? T(bits >> 3U | bits << 61U) : T(small);
}

template <class To, class From>
outcome convert(From x) {
    if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
        if (!(x >= From(std::numeric_limits<To>::min()) && x < From(std::numeric_limits<To>::max())))
            return {};
    }
    return To(x);
}

/// `exact`, if T can hold it.
template <class T, class Wide>
outcome if_representable(Wide exact) {
    return std::is_unsigned_v<T> || Wide(T(exact)) == exact ? outcome(T(exact)) : outcome();
}

template <class A, class B>
outcome apply_on_host(op is, A a, B b) {
    using T = decltype(a + b);
    using wide = std::conditional_t<std::is_floating_point_v<T>, long double,
                                    std::conditional_t<std::is_signed_v<T>, mk::detail::int128, T>>;
    const T x = T(a);
    const T y = T(b);
    switch (is) {
        case op::add:
            return std::is_integral_v<T> || (x + y) - x == y ? if_representable<T>(wide(x) + wide(y))
                                                             : outcome();
        case op::subtract:
            return std::is_integral_v<T> || x - (x - y) == y ? if_representable<T>(wide(x) - wide(y))
                                                             : outcome();
        case op::multiply:
            if constexpr (std::is_floating_point_v<T>)
                return std::isfinite(x * y) && std::fma(x, y, -(x * y)) == 0 ? outcome(x * y) : outcome();
            else
                return if_representable<T>(wide(x) * wide(y));
        case op::less: return x < y;
        case op::less_equal: return x <= y;
        case op::equal: return x == y;
        case op::not_equal: return x != y;
        case op::logical_and: return bool(a) && bool(b);
        case op::logical_or: return bool(a) || bool(b);
        case op::min: return std::min<std::common_type_t<A, B>>(a, b);
        case op::max: return std::max<std::common_type_t<A, B>>(a, b);
        default: break;
    }
    if constexpr (std::is_integral_v<T>) {
        switch (is) {
            case op::divide: return y > 0 ? x / y : x;
            case op::remainder: return y > 0 ? x % y : x;
            case op::bit_and: return x & y;
            case op::bit_or: return x | y;
            case op::bit_xor: return x ^ y;
            case op::shift_left: return +a << (b & 15);
            default: return +a >> (b & 15);
        }
    }
    return {};
}

template <class A>
outcome apply_on_host(op is, A a) {
    using T = decltype(+a);
    if (is == op::logical_not)
        return !a;
    if constexpr (std::is_integral_v<T>) {
        if (is == op::invert)
            return ~T(a);
        if (std::is_signed_v<T> && T(a) == std::numeric_limits<T>::min())
            return {};
    }
    return is == op::negate || T(a) < T() ? -T(a) : T(a);
}

outcome on_host(const tree& t, const std::vector<number>& inputs) {
    std::vector<number> x;
    for (const tree& operand : t.operands) {
        const outcome value = on_host(operand, inputs);
        if (!value)
            return {};
        x.push_back(*value);
    }
    if (t.is == op::input || t.is == op::constant)
        return t.is == op::input ? inputs[t.input] : t.sample;
    if (t.is == op::cast)
        return std::visit([]<class To>(To /*sample*/, auto from) { return convert<To>(from); }, t.sample,
                          x[0]);
    if (t.is == op::select) {
        const bool first = std::visit([](auto c) { return bool(c); }, x[0]);
        return std::visit(
            [&]<class A, class B>(A a, B b) {
                return outcome(first ? std::common_type_t<A, B>(a) : std::common_type_t<A, B>(b));
            },
            x[1], x[2]);
    }
    if (x.size() == 1)
        return std::visit([&](auto a) { return apply_on_host(t.is, a); }, x[0]);
    return std::visit([&](auto a, auto b) { return apply_on_host(t.is, a, b); }, x[0], x[1]);
}

any on_device(const tree& t, const std::vector<any>& inputs) {
    std::vector<any> x;
    for (const tree& operand : t.operands)
        x.push_back(on_device(operand, inputs));
    // A divisor that overflowed on the host is still never 0 or -1 here.
    const auto divisor = [&] { return mk::cast(mk::type_of(x[0] + x[1]), x[1]); };
    switch (t.is) {
        case op::input: return inputs[t.input];
        case op::constant: return std::visit([](auto c) { return any(c); }, t.sample);
        case op::cast:
            return std::visit([&]<class To>(To /*sample*/) { return mk::cast<To>(x[0]); }, t.sample);
        case op::negate: return -x[0];
        case op::invert: return ~x[0];
        case op::logical_not: return !x[0];
        case op::abs: return mk::abs(x[0]);
        case op::select: return mk::select(x[0], x[1], x[2]);
        case op::add: return x[0] + x[1];
        case op::subtract: return x[0] - x[1];
        case op::multiply: return x[0] * x[1];
        case op::divide:
            return t.input == 0 ? x[0] / mk::max(divisor(), 1)
                                : mk::select(divisor() > 0, x[0] / x[1], x[0] / 1 + 0 * divisor());
        case op::remainder:
            return mk::select(divisor() > 0, mk::named("rest", x[0] % mk::max(divisor(), 1)),
                              x[0] + 0 * divisor());
        case op::bit_and: return x[0] & x[1];
        case op::bit_or: return x[0] | x[1];
        case op::bit_xor: return x[0] ^ x[1];
        case op::shift_left: return x[0] << (x[1] & 15);
        case op::shift_right: return x[0] >> (x[1] & 15);
        case op::less: return x[0] < x[1];
        case op::less_equal: return x[0] <= x[1];
        case op::equal: return x[0] == x[1];
        case op::not_equal: return x[0] != x[1];
        case op::logical_and: return x[0] && x[1];
        case op::logical_or: return x[0] || x[1];
        case op::min: return mk::min(x[0], x[1]);
        default: return mk::max(x[0], x[1]);
    }
}

/// An input: a view of a vector, and what the host expects at each position.
struct column {
    std::vector<number> expected;
    std::function<any(const mk::position&)> load;
};

class batch {
public:
    explicit batch(std::uint64_t seed)
        : engine_(seed), widens_(seed % 2 == 0), size_(1 + below(seed % 3 == 0 ? 40 : 700)) {
        for (int k = 0; k < 5; ++k)
            std::visit([&]<class T>(T /*sample*/) { add_column<T>(); }, number_of(below(type_count), 0));
    }

    std::string check(unsigned count) {
        std::vector<tree> trees;
        while (trees.size() < count) {
            // Given what is undefined for every input, such as (uint)-2.5, a compiler may drop the kernel.
            if (tree t = grow(2 + below(3)); on_host(t, inputs_at(0)))
                trees.push_back(std::move(t));
        }
        const std::size_t pitch = size_ + below(3);
        mk::vector<std::uint64_t> out(count * pitch + 8);
        const auto results = out.slice(below(8), count * pitch);
        const std::string source = mk::source_of([&] {
            mk::detail::map_positions(
                "random", {1, size_}, mk::detail::overlap::resolve,
                [&](const mk::position& /*row*/, const mk::position& i) {
                    const mk::detail::number_mode baked(true);
                    std::vector<any> inputs;
                    for (const column& c : columns_)
                        inputs.push_back(c.load(i));
                    if (!widens_)
                        mk::private_array<int>(1); // no array is widened
                    for (std::size_t k = 0; k < trees.size(); ++k) {
                        const any value = on_device(trees[k], inputs);
                        // Adding zero makes -0.0 into 0.0, since min and max may give either.
                        results.store(i + k * pitch,
                                      mk::type_of(value).is_float()
                                          ? mk::bit_cast<std::uint64_t>(mk::cast<double>(value) + 0.0)
                                          : value);
                    }
                });
        });
        return compare(trees, results.to_host(), pitch, source);
    }

private:
    std::size_t below(std::size_t limit) { return engine_() % limit; }

    template <class T>
    void add_column() {
        std::vector<T> host(3 * size_ + 20);
        for (std::size_t i = 0; i < host.size(); ++i)
            host[i] = std::get<T>(number_of(number(T()).index(), engine_()));
        const std::size_t offset = below(20);
        const auto base = mk::vector<T>(host).slice(offset, 3 * size_);
        std::vector<std::uint32_t> order(size_);
        const std::size_t form = below(widens_ ? 2 : 4);
        column made;
        for (std::size_t i = 0; i < size_; ++i) {
            order[i] = std::uint32_t(std::array{i, 3 * size_ - 1 - i, 3 * i, below(3 * size_)}[form]);
            made.expected.emplace_back(T(host[offset + order[i]]));
        }
        made.load = [=, indices = mk::vector(order).view()](const mk::position& i) -> any {
            return form == 0   ? base.load(i)
                   : form == 1 ? mk::reversed(base).load(i)
                   : form == 2 ? mk::strided(base, 3).load(i)
                               : mk::permuted(base, indices).load(i);
        };
        columns_.push_back(std::move(made));
    }

    [[nodiscard]] std::vector<number> inputs_at(std::size_t i) const {
        std::vector<number> inputs;
        for (const column& c : columns_)
            inputs.push_back(c.expected[i]);
        return inputs;
    }

    tree grow(std::size_t depth) {
        const op is = depth == 0 ? op(below(4) == 0) : op(2 + below(std::size_t(op::count) - 2));
        tree t{is,
               is == op::divide ? std::size_t(!widens_) : below(columns_.size()),
               number_of(below(type_count), engine_()),
               {}};
        const bool needs_integers = is == op::invert || (is >= op::divide && is <= op::shift_right);
        for (int k = 0; k < (is < op::cast ? 0 : is < op::select ? 1 : is == op::select ? 3 : 2); ++k) {
            tree operand = grow(below(depth));
            t.operands.push_back(
                needs_integers ? tree{op::cast, 0, number_of(below(type_count - 2), 0), {operand}} : operand);
        }
        return t;
    }

    [[nodiscard]] std::string compare(const std::vector<tree>& trees,
                                      const std::vector<std::uint64_t>& results, std::size_t pitch,
                                      const std::string& source) const {
        const auto bits_of = [](auto x) {
            return std::is_floating_point_v<decltype(x)> ? std::bit_cast<std::uint64_t>(double(x) + 0.0)
                                                         : std::uint64_t(x);
        };
        std::size_t defined = 0;
        for (std::size_t i = 0; i < size_; ++i) {
            const std::vector<number> inputs = inputs_at(i);
            for (std::size_t k = 0; k < trees.size(); ++k) {
                const outcome expected = on_host(trees[k], inputs);
                defined += expected ? 1 : 0;
                if (expected && std::visit(bits_of, *expected) != results[k * pitch + i])
                    return "expression " + std::to_string(k) + " at " + std::to_string(i) + " gave " +
                           std::to_string(results[k * pitch + i]) + " and not " +
                           std::to_string(std::visit(bits_of, *expected)) + " in\n" + source;
            }
        }
        return 2 * defined < size_ * trees.size() ? "most results were undefined, so little was checked" : "";
    }

    std::mt19937_64 engine_;
    bool widens_;
    std::size_t size_;
    std::vector<column> columns_;
};

} // namespace

std::string check_random_expressions(std::uint64_t seed, unsigned count) {
    return batch(seed).check(count);
}
