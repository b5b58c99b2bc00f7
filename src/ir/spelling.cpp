#include "ir/spelling.hpp"

#include "ir/raise.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <numeric>

namespace metakern::detail {
namespace {

template <class T>
std::string real_literal(T value, std::string_view suffix, std::string_view cast) {
    const std::string_view sign = std::signbit(value) ? "-" : "";
    if (std::isnan(value))
        return fmt::format("{}NAN", cast);
    if (std::isinf(value))
        return fmt::format("{}{}INFINITY", sign, cast);
    std::array<char, 32> digits{};
    std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
    if (text.find_first_of(".e") == std::string::npos)
        text += ".0";
    return text += suffix;
}

bool is_identifier(std::string_view name) {
    return !name.empty() && (name[0] < '0' || name[0] > '9') &&
           std::all_of(name.begin(), name.end(), is_word_char);
}

constexpr std::string_view reserved_words =
    "auto break case const continue default do else enum extern for goto if inline register restrict return "
    "signed sizeof static struct switch typedef union unsigned void volatile while asm typeof true false "
    "global local constant private generic kernel read_only write_only read_write uniform pipe complex "
    "imaginary size_t ptrdiff_t intptr_t uintptr_t event_t sampler_t image1d_t image2d_t image3d_t vec_step "
    "main printf barrier mem_fence read_mem_fence write_mem_fence prefetch shuffle shuffle2 select bitselect "
    "any all abs abs_diff add_sat sub_sat hadd rhadd clamp clz ctz mad_hi mad_sat mad24 mul24 mul_hi max min "
    "rotate upsample popcount degrees radians mix step smoothstep sign cross dot distance length normalize "
    "fast_distance fast_length fast_normalize acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi "
    "atan2pi cbrt ceil copysign cos cosh cospi erf erfc exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin "
    "fmod fract frexp hypot ilogb ldexp lgamma lgamma_r log log2 log10 log1p logb mad maxmag minmag modf nan "
    "nextafter pow pown powr remainder remquo rint rootn round rsqrt sin sincos sinh sinpi sqrt tan tanh "
    "tanpi tgamma trunc isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater "
    "isfinite isinf isnan isnormal isordered isunordered signbit get_work_dim get_global_size get_global_id "
    "get_local_size get_local_id get_num_groups get_group_id get_global_offset atomic_add atomic_sub "
    "atomic_xchg atomic_inc atomic_dec atomic_cmpxchg atomic_min atomic_max atomic_and atomic_or atomic_xor "
    "NAN INFINITY MAXFLOAT HUGE_VAL HUGE_VALF NULL M_PI M_E INT_MAX INT_MIN UINT_MAX LONG_MAX LONG_MIN "
    "FLT_MAX";

std::unordered_set<std::string> all_reserved_words() {
    std::unordered_set<std::string> words;
    for (const std::string_view word : identifiers_in(reserved_words))
        words.emplace(word);
    for (const char* lane : {"bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong",
                             "half", "float", "double", "quad"})
        for (const char* lanes : {"", "2", "3", "4", "8", "16"})
            for (const char* prefix : {"", "as_", "convert_"})
                words.insert(fmt::format("{}{}{}", prefix, lane, lanes));
    return words;
}

} // namespace

std::uint64_t scalar_bits(type t, const void* bytes) {
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes, t.size());
    const std::size_t unused = 64 - 8 * t.size();
    return t.is_signed_integer() ? std::uint64_t(std::int64_t(bits << unused) >> unused) : bits;
}

std::string scalar_literal(type t, std::uint64_t bits) {
    const auto as_signed = std::int64_t(bits);
    switch (t.lane()) {
        case kind::boolean: return bits != 0 ? "true" : "false";
        case kind::int32: return as_signed == INT32_MIN ? "INT_MIN" : fmt::format("{}", as_signed);
        case kind::uint32: return fmt::format("{}u", bits);
        case kind::int64: return as_signed == INT64_MIN ? "LONG_MIN" : fmt::format("{}L", as_signed);
        case kind::uint64: return fmt::format("{}UL", bits);
        case kind::float32: return real_literal(std::bit_cast<float>(std::uint32_t(bits)), "f", "");
        case kind::float64: return real_literal(std::bit_cast<double>(bits), "", "(double)");
        default: return fmt::format("({}){}", t.name(), as_signed);
    }
}

std::string constant_text(type t, const void* bytes) {
    const auto* first = static_cast<const std::byte*>(bytes);
    std::string parts;
    const auto append = [&](type part, std::size_t offset) {
        parts += (parts.empty() ? "" : ", ") + constant_text(part, first + offset);
    };
    if (t.is_struct()) {
        for (const unsigned index : fields_in_memory(t))
            append(t.fields()[index].type, t.fields()[index].offset);
        return fmt::format("({}){{{}}}", t.name(), parts);
    }
    if (!t.is_vector())
        return scalar_literal(t, scalar_bits(t, bytes));
    for (unsigned lane = 0; lane < t.lanes(); ++lane)
        append(t.with_lanes(1), lane * t.with_lanes(1).size());
    return fmt::format("({})({})", t.name(), parts);
}

std::string_view storage_name(type t) {
    if (t.is_bool() && t.is_vector())
        raise("a vec of bool cannot be stored or passed: convert it with mk::cast<std::uint8_t>");
    return t.is_bool() ? "uchar" : t.name();
}

std::vector<unsigned> fields_in_memory(type t) {
    const std::span<const field> fields = t.fields();
    std::vector<unsigned> order(fields.size());
    std::iota(order.begin(), order.end(), 0U);
    std::sort(order.begin(), order.end(),
              [&](unsigned a, unsigned b) { return fields[a].offset < fields[b].offset; });
    return order;
}

void preamble::use(type t) {
    if (t.lane() == kind::float64)
        enable("cl_khr_fp64");
    if (!t.is_struct() || std::find(structs_.begin(), structs_.end(), t) != structs_.end())
        return;
    for (const field& f : t.fields())
        use(f.type);
    structs_.push_back(t);
}

void preamble::enable(std::string_view extension) {
    const auto at = std::lower_bound(extensions_.begin(), extensions_.end(), extension);
    if (at == extensions_.end() || *at != extension)
        extensions_.emplace(at, extension);
}

std::string preamble::text() const {
    std::string text;
    for (const std::string& extension : extensions_) {
        const std::string pragma = fmt::format("#pragma OPENCL EXTENSION {} : enable\n", extension);
        text +=
            extension != "cl_khr_fp64"
                ? pragma
                : fmt::format(
                      "#ifdef cl_khr_fp64\n{}#else\n#pragma OPENCL EXTENSION cl_amd_fp64 : enable\n#endif\n",
                      pragma);
    }
    if (!text.empty())
        text += '\n';
    for (const type t : structs_) {
        text += "typedef struct {\n";
        for (const unsigned index : fields_in_memory(t))
            text += fmt::format("    {} {};\n", storage_name(t.fields()[index].type), t.fields()[index].name);
        text += fmt::format("}} {};\n\n", t.name());
    }
    return text;
}

bool is_reserved(std::string_view name) {
    static const auto& words = *new std::unordered_set<std::string>(all_reserved_words());
    return words.contains(std::string(name));
}

void check_identifier(std::string_view name, std::string_view what) {
    if (!is_identifier(name))
        raise("\"{}\" cannot name {}: use letters, digits and '_', and do not start with a digit", name,
              what);
}

std::string without_comments(std::string_view code) {
    std::string plain(code);
    const auto blank = [&](std::size_t from, std::size_t to) {
        for (std::size_t i = from; i < std::min(to, plain.size()); ++i)
            plain[i] = plain[i] == '\n' ? '\n' : ' ';
    };
    for (std::size_t i = 0; i < code.size(); ++i) {
        std::size_t end = i + 1;
        if (code.substr(i, 2) == "//") {
            end = std::min(code.find('\n', i), code.size());
            blank(i, end);
        } else if (code.substr(i, 2) == "/*") {
            end = std::min(code.find("*/", i + 2), code.size()) + 2;
            blank(i, end);
        } else if (code[i] == '"' || code[i] == '\'') {
            while (end < code.size() && code[end] != code[i] && code[end] != '\n')
                end += code[end] == '\\' ? 2 : 1;
            blank(i + 1, end++);
        }
        i = end - 1;
    }
    return plain;
}

std::vector<std::string_view> identifiers_in(std::string_view code) {
    const std::string plain = without_comments(code);
    std::vector<std::string_view> found;
    for (auto at = plain.begin(); (at = std::find_if(at, plain.end(), is_word_char)) != plain.end();) {
        const auto end = std::find_if_not(at, plain.end(), is_word_char);
        const std::string_view word = code.substr(std::size_t(at - plain.begin()), std::size_t(end - at));
        if (is_identifier(word))
            found.push_back(word);
        at = end;
    }
    return found;
}

bool mentions_barrier(std::string_view code) {
    const std::vector<std::string_view> words = identifiers_in(code);
    return std::any_of(words.begin(), words.end(), [](std::string_view word) {
        return word == "barrier" ||
               (word.find("_group_") != std::string_view::npos && word != "get_group_id");
    });
}

std::string name_pool::take(std::string_view hint) {
    std::string name(hint);
    if (is_reserved(name))
        name += '_';
    if (!is_free(name))
        return take_numbered(hint, 1);
    taken_.insert(name);
    return name;
}

std::string name_pool::take_numbered(std::string_view hint, unsigned first) {
    unsigned& next = next_number_[std::string(hint)];
    next = std::max(next, first);
    const std::string_view gap = hint.back() >= '0' && hint.back() <= '9' ? "_" : "";
    for (;;) {
        std::string name = fmt::format("{}{}{}", hint, gap, next++);
        if (is_free(name)) {
            taken_.insert(name);
            return name;
        }
    }
}

} // namespace metakern::detail
