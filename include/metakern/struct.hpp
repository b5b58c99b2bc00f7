#pragma once

#include <metakern/value.hpp>

#include <boost/preprocessor/seq/for_each_i.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

/// @file
/// Plain structs as device types.

namespace metakern::detail {

struct member_layout {
    std::size_t offset, size, alignment;
};

/// Whether a C compiler would lay these members out the same way.
constexpr bool naturally_padded(std::initializer_list<member_layout> members, std::size_t size) {
    std::size_t end = 0;
    std::size_t alignment = 1;
    for (const member_layout& m : members) {
        if (m.offset != (end + m.alignment - 1) / m.alignment * m.alignment)
            return false;
        end = m.offset + m.size;
        alignment = m.alignment > alignment ? m.alignment : alignment;
    }
    return size == (end + alignment - 1) / alignment * alignment;
}

} // namespace metakern::detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define METAKERN_EACH_FIELD(macro, T, ...)                                                                   \
    BOOST_PP_SEQ_FOR_EACH_I(macro, T, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))
#define METAKERN_FIELD_CHECK(r, T, i, name)                                                                  \
    static_assert(                                                                                           \
        ::metakern::storable<decltype(T::name)>,                                                             \
        "metakern: the field '" BOOST_PP_STRINGIZE(name) "' must be a number, a vec or an adapted struct");
#define METAKERN_FIELD_LAYOUT(r, T, i, name) {offsetof(T, name), sizeof(T::name), alignof(decltype(T::name))},
#define METAKERN_FIELD_ENTRY(r, T, i, name)                                                                  \
    ::metakern::field{BOOST_PP_STRINGIZE(name), ::metakern::type_of<decltype(T::name)>(), offsetof(T, name)},
#define METAKERN_FIELD_PART(r, T, i, name)                                                                   \
    MetakernPart<decltype(T::name)> name{::metakern::detail::member(metakern_whole, i)};
// NOLINTEND(bugprone-macro-parentheses)

/// Adapts the plain struct T for devices. Use it at global scope, and list every field in declaration order.
#define METAKERN_STRUCT(T, ...)                                                                              \
    template <>                                                                                              \
    struct metakern::describe<::T> {                                                                         \
        METAKERN_EACH_FIELD(METAKERN_FIELD_CHECK, ::T, __VA_ARGS__)                                          \
        static_assert(std::is_trivially_copyable_v<::T> &&                                                   \
                          ::metakern::detail::naturally_padded(                                              \
                              {METAKERN_EACH_FIELD(METAKERN_FIELD_LAYOUT, ::T, __VA_ARGS__)}, sizeof(::T)),  \
                      "metakern: list every field of a plain, unpacked struct, in declaration order");       \
        static void name_every_field(const ::T& metakern_sample) {                                           \
            [[maybe_unused]] const auto& [__VA_ARGS__] = metakern_sample;                                    \
        }                                                                                                    \
        static ::metakern::type get() {                                                                      \
            static const ::metakern::type described = ::metakern::type::structure(                           \
                #T, std::array{METAKERN_EACH_FIELD(METAKERN_FIELD_ENTRY, ::T, __VA_ARGS__)}, sizeof(::T));   \
            return described;                                                                                \
        }                                                                                                    \
    };                                                                                                       \
    template <template <class> class MetakernPart>                                                           \
    struct metakern::detail::members<::T, MetakernPart> {                                                    \
        explicit members(const ::metakern::detail::handle& whole) : metakern_whole(whole) {}                 \
        ::metakern::detail::handle metakern_whole;                                                           \
        METAKERN_EACH_FIELD(METAKERN_FIELD_PART, ::T, __VA_ARGS__)                                           \
    };
