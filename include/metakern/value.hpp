#pragma once

#include <metakern/detail/record.hpp>
#include <metakern/vec.hpp>

#include <array>
#include <new>
#include <tuple>
#include <utility>

namespace metakern {

template <class T>
class val;

/// A host number that is baked into the source wherever it meets a device value. See literal().
template <storable T>
struct literal_value {
    /// The type that it has in an expression.
    using value_type = T;
    T value; ///< baked in bit for bit
    /// On the host, it is just the number.
    constexpr operator T() const { return value; }
};

/// Bakes `value` into the generated source, so that another value builds another kernel.
template <storable T>
constexpr literal_value<T> literal(T value) {
    return {value};
}

namespace detail {

/// The node behind a val, var or ref. Its members have odd names, since a struct's fields share their scope.
struct traced {
    handle metakern_node;
};
struct traced_variable : traced {};

/// The fields of a traced T, each a Part. METAKERN_STRUCT specialises it.
template <class T, template <class> class Part>
struct members {
    explicit members(const handle& /*whole*/) {}
};

template <class T, template <class> class Part>
struct members<vec<T, 2>, Part> {
    explicit members(const handle& whole) : x(member(whole, 0)), y(member(whole, 1)) {}
    Part<T> x, y;
};

template <class T, template <class> class Part>
struct members<vec<T, 3>, Part> : members<vec<T, 2>, Part> {
    explicit members(const handle& whole) : members<vec<T, 2>, Part>(whole), z(member(whole, 2)) {}
    Part<T> z;
};

template <class T, template <class> class Part>
struct members<vec<T, 4>, Part> : members<vec<T, 3>, Part> {
    explicit members(const handle& whole) : members<vec<T, 3>, Part>(whole), w(member(whole, 3)) {}
    Part<T> w;
};

template <class A, class B, template <class> class Part>
struct members<std::pair<A, B>, Part> {
    explicit members(const handle& whole) : first(member(whole, 0)), second(member(whole, 1)) {}
    Part<A> first;
    Part<B> second;
};

template <class T>
using fixed_val = const val<T>;

} // namespace detail

/// A val, var or ref: a value that exists on the device only.
template <class T>
concept device_value = std::is_base_of_v<detail::traced, T>;

namespace detail {

/// A host-side stand-in for device memory, which a trace can read in place.
template <class T>
concept traceable = requires(const T& x) {
    x.metakern_trace();
};

template <class T>
struct plain {
    using type = T;
    static constexpr bool on_device = false;
};
template <class T>
requires device_value<T> || traceable<T>
struct plain<T> {
    using type = typename T::value_type;
    static constexpr bool on_device = device_value<T>;
};
template <class T>
struct plain<literal_value<T>> : plain<T> {};
template <class A, class B>
struct plain<std::pair<A, B>> {
    using type = std::pair<typename plain<A>::type, typename plain<B>::type>;
    static constexpr bool on_device = plain<A>::on_device || plain<B>::on_device;
};
template <class... T>
struct plain<std::tuple<T...>> {
    using type = std::tuple<typename plain<T>::type...>;
    static constexpr bool on_device = (plain<T>::on_device || ...);
};

/// The C++ type that an operand stands for.
template <class T>
using plain_t = typename plain<std::remove_cvref_t<T>>::type;
template <class... T>
inline constexpr bool on_device = (plain<std::remove_cvref_t<T>>::on_device || ...);
template <class... T>
inline constexpr bool any_dynamic = (std::is_same_v<plain_t<T>, dynamic> || ...);

template <class T>
concept tuple_like = requires {
    std::tuple_size<T>::value;
};

template <class From, class To>
constexpr bool converts() {
    if constexpr (std::is_same_v<From, To> || any_dynamic<From, To>)
        return true;
    else if constexpr (tuple_like<From> && tuple_like<To>)
        return std::is_convertible_v<From, To>;
    else
        return number<lane_t<From>> && number<lane_t<To>> &&
               (lane_count<From> == lane_count<To> || lane_count<From> == 1);
}

} // namespace detail

/// Anything that can stand in a device expression: a device value, or host data of a storable type.
template <class T>
concept expression = storable<detail::plain_t<T>>;

namespace detail {

/// An operand together with the node that it may have had to record.
class lowered : public operand {
public:
    template <expression T>
    lowered(const T& x) : operand(lower(x)) {}
    lowered(const lowered&) = delete;
    lowered& operator=(const lowered&) = delete;
    ~lowered() = default;

private:
    template <class T>
    operand lower(const T& x);
    template <class T>
    operand lower(const literal_value<T>& x) {
        return {source::literal, metakern::type_of<T>(), &x.value};
    }

    // Filled while the base is constructed, so it has no initialiser.
    union {
        handle recorded_;
    };
};

template <class T, class... Parts>
handle compose_as(const Parts&... parts) {
    return compose(metakern::type_of<T>(), std::initializer_list<operand>{lowered(parts)...});
}

template <class T>
operand lowered::lower(const T& x) {
    if constexpr (device_value<T>)
        return {x.metakern_node, std::is_base_of_v<traced_variable, T> ? source::variable : source::value};
    else if constexpr (traceable<T>)
        return *new (&recorded_) handle(x.metakern_trace().metakern_node);
    else if constexpr (!std::is_same_v<plain_t<T>, T>)
        return *new (&recorded_)
            handle(std::apply([](const auto&... p) { return compose_as<plain_t<T>>(p...); }, x));
    else
        return {source::host, metakern::type_of<T>(), &x};
}

template <class T, class From>
handle convert_to(const From& x) {
    if constexpr (!expression<From>) {
        static_assert(never<From>, "metakern: this is no device value: use a number, a vec, or a struct "
                                   "adapted with METAKERN_STRUCT");
        return {};
    } else {
        static_assert(
            converts<plain_t<From>, T>(),
            "metakern: these types do not convert: pick a field or lane, or build one with mk::make");
        return convert(metakern::type_of<T>(), lowered(x));
    }
}

/// The right side of an assignment to a T. Operators take no default arguments, so this notes their place.
template <class T>
struct assigned {
    template <class From>
    assigned(const From& x, place at = place::here()) : value(checked(x)), where(at) {}

    template <class From>
    static const auto& checked(const From& x) {
        constexpr bool fits = converts<plain_t<From>, T>();
        static_assert(fits, "metakern: this value cannot be assigned here: its type does not convert. Pick a "
                            "field or lane, or build one with mk::make");
        if constexpr (fits)
            return x;
        else
            return fits_nothing;
    }

    static constexpr int fits_nothing = 0;
    lowered value;
    place where;
};

/// What val, var and ref have in common.
template <class T, class Traced = traced>
struct typed : Traced {
    using value_type = T;

    explicit typed(const handle& node) { this->metakern_node = node; }

    template <number Host>
    explicit operator Host() const {
        static_assert(!std::is_same_v<Host, bool>,
                      "metakern: a host 'if', 'while' or '?:' cannot test a device value: use mk::if_, "
                      "mk::while_ or mk::select");
        static_assert(std::is_same_v<Host, bool>,
                      "metakern: a device value has no host value: convert it with mk::cast<T>");
        return {};
    }
};

} // namespace detail

// Defines the compound assignments through `metakern_update(operation, assigned<T>)`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define METAKERN_UPDATE(symbol, op, qualifier)                                                               \
    /** Records an update in place, and returns nothing. */                                                  \
    void operator symbol(const detail::assigned<T>& x) qualifier {                                           \
        metakern_update(detail::operation::op, x);                                                           \
    }
#define METAKERN_UPDATES(qualifier)                                                                          \
    METAKERN_UPDATE(+=, add, qualifier)                                                                      \
    METAKERN_UPDATE(-=, subtract, qualifier)                                                                 \
    METAKERN_UPDATE(*=, multiply, qualifier)                                                                 \
    METAKERN_UPDATE(/=, divide, qualifier)                                                                   \
    METAKERN_UPDATE(%=, remainder, qualifier)                                                                \
    METAKERN_UPDATE(&=, bit_and, qualifier)                                                                  \
    METAKERN_UPDATE(|=, bit_or, qualifier)                                                                   \
    METAKERN_UPDATE(^=, bit_xor, qualifier)                                                                  \
    METAKERN_UPDATE(<<=, shift_left, qualifier)                                                              \
    METAKERN_UPDATE(>>=, shift_right, qualifier)                                                             \
    /** Records `+= 1`. */                                                                                   \
    void operator++() qualifier {                                                                            \
        metakern_update(detail::operation::add, literal(1));                                                 \
    }                                                                                                        \
    /** Records `-= 1`. */                                                                                   \
    void operator--() qualifier {                                                                            \
        metakern_update(detail::operation::subtract, literal(1));                                            \
    }                                                                                                        \
    /** Records `+= 1`, and returns no old value. */                                                         \
    void operator++(int) qualifier {                                                                         \
        metakern_update(detail::operation::add, literal(1));                                                 \
    }                                                                                                        \
    /** Records `-= 1`, and returns no old value. */                                                         \
    void operator--(int) qualifier {                                                                         \
        metakern_update(detail::operation::subtract, literal(1));                                            \
    }
// Makes the usual assignments to an object with this qualifier a compile error that names the fix.
#define METAKERN_REFUSE(symbol, qualifier, message)                                                          \
    /** A compile error that names the fix: this object cannot be assigned. */                               \
    template <class From>                                                                                    \
    void operator symbol(const From& /*value*/) qualifier {                                                  \
        static_assert(detail::never<From>, message);                                                         \
    }
#define METAKERN_REFUSE_UPDATES(qualifier, message)                                                          \
    METAKERN_REFUSE(=, qualifier, message)                                                                   \
    METAKERN_REFUSE(+=, qualifier, message)                                                                  \
    METAKERN_REFUSE(-=, qualifier, message)                                                                  \
    METAKERN_REFUSE(*=, qualifier, message) METAKERN_REFUSE(/=, qualifier, message)
// NOLINTEND(bugprone-macro-parentheses)

/// An immutable device value. Assignment only renames on the host; to change a value inside a device loop or
/// branch, use a var.
template <class T>
class val : public detail::typed<T>, public detail::members<T, detail::fixed_val> {
    static_assert(storable<T>, "metakern: adapt this type with METAKERN_STRUCT before using it on a device");

public:
    /// Stands for nothing, until it is assigned.
    val() : val(detail::handle{}) {}
    /// @private
    explicit val(const detail::handle& node)
        : detail::typed<T>(node), detail::members<T, detail::fixed_val>(node) {}
    /// Another name for the same value. It records nothing.
    val(const val& other) : detail::typed<T>(other), detail::members<T, detail::fixed_val>(other) {}
    /// Converts as C++ would.
    template <expression From>
    val(const From& x) : val(detail::convert_to<T>(x)) {}
    ~val() = default;

    /// @{ Makes this name stand for another value. Throws inside a device loop or branch that it was made
    /// outside of.
    val& operator=(const val& other) & {
        detail::check_rebinding(metakern_home, this->metakern_node);
        if (this != &other) {
            const std::uint64_t home = metakern_home;
            new (this) val(other); // the fields are const
            metakern_home = home;
        }
        return *this;
    }
    template <expression From>
    val& operator=(const From& x) & {
        *this = val(x);
        return *this;
    }
    /// @}
#define METAKERN_RENAME(symbol)                                                                              \
    template <expression From>                                                                               \
    val& operator symbol##=(const From& x)& {                                                                \
        return *this = *this symbol x;                                                                       \
    }
    /// @{ `v = v op x`, which renames as assignment does.
    METAKERN_RENAME(+)
    METAKERN_RENAME(-)
    METAKERN_RENAME(*)
    METAKERN_RENAME(/)
    METAKERN_RENAME(%)
    METAKERN_RENAME(&)
    METAKERN_RENAME(|)
    METAKERN_RENAME(^)
    METAKERN_RENAME(<<)
    METAKERN_RENAME(>>)
    /// @}
#undef METAKERN_RENAME
    METAKERN_REFUSE_UPDATES(const&,
                            "metakern: this is read-only: write through an mk::span<T> without const, or "
                            "copy the value into an mk::var and change that")

private:
    std::uint64_t metakern_home = detail::current_block();
};

/// Takes the type that the operand stands for.
template <expression From>
val(const From&) -> val<detail::plain_t<From>>;

/// A device variable. Each use reads its current value. Copying declares another variable.
template <class T>
class var : public detail::typed<T, detail::traced_variable>, public detail::members<T, var> {
    static_assert(storable<T>, "metakern: adapt this type with METAKERN_STRUCT before using it on a device");

public:
    /// Starts at zero.
    var(place where = place::here()) : var(detail::declare(type_of<T>(), nullptr, {}, where)) {}
    /// @private
    explicit var(const detail::handle& node)
        : detail::typed<T, detail::traced_variable>(node), detail::members<T, var>(node) {}
    /// @{ Declares a new variable that starts at this value, converted as C++ would.
    template <expression From>
    var(const From& initial, place where = place::here()) : var({}, detail::assigned<T>(initial, where)) {}
    var(const var& other, place where = place::here()) : var({}, detail::assigned<T>(other, where)) {}
    /// @}
    /// A variable that the generated source calls `name`.
    var(std::string_view name, const detail::assigned<T>& initial)
        : var(detail::declare(type_of<T>(), &initial.value, name, initial.where)) {}
    ~var() = default;

    /// @{ Records an assignment, which converts as C++ would.
    var& operator=(const var& other) { // NOLINT(bugprone-unhandled-self-assignment): a device statement
        metakern_update(detail::operation::none, {other, place{}});
        return *this;
    }
    var& operator=(const detail::assigned<T>& x) {
        metakern_update(detail::operation::none, x);
        return *this;
    }
    // An exact match, so that a value is not first converted to a temporary var.
    template <expression From>
    var& operator=(const From& x) {
        metakern_update(detail::operation::none, {x, place{}});
        return *this;
    }
    /// @}
    METAKERN_UPDATES()

private:
    void metakern_update(detail::operation op, const detail::assigned<T>& x) {
        detail::assign(this->metakern_node, op, x.value, x.where);
    }
};

/// Takes the type that the initial value stands for.
template <expression From>
var(const From&) -> var<detail::plain_t<From>>;

/// An array element, as `a[i]` returns it. It can be assigned in place; once named, it is the value that was
/// read.
template <class T>
class ref : public detail::typed<T>, public detail::members<T, ref> {
public:
    /// @private
    explicit ref(const detail::handle& node) : detail::typed<T>(node), detail::members<T, ref>(node) {}
    /// Refers to the same element, and reads nothing anew.
    ref(const ref&) = default;
    ~ref() = default;

    /// Records a store of the other element's value to this one.
    void operator=(const ref& other) && { metakern_update(detail::operation::none, {other, place{}}); }
    /// Records a store, which converts as C++ would. Unlike C++'s, it returns nothing.
    void operator=(const detail::assigned<T>& x) && { metakern_update(detail::operation::none, x); }
    METAKERN_UPDATES(&&)
    METAKERN_REFUSE_UPDATES(&, "metakern: after 'auto x = a[i]', x is the value that was read: assign to "
                               "a[i], or declare an mk::var")

private:
    void metakern_update(detail::operation op, const detail::assigned<T>& x) {
        detail::assign(this->metakern_node, op, x.value, x.where);
    }
};

/// The run-time type of a device value.
template <device_value V>
type type_of(const V& value) {
    return detail::type_of(value.metakern_node);
}

/// `value`, which the generated source holds in a constant called `name`.
template <expression V>
val<detail::plain_t<V>> named(std::string_view name, const V& value, place where = place::here()) {
    return val<detail::plain_t<V>>(detail::named(name, detail::lowered(value), where));
}

/// `value` as a kernel argument, so that another value reuses the kernel. `name` is a hint for the source.
template <storable T>
val<T> argument(const T& value, std::string_view name = {}) {
    return val<T>(detail::argument(name, type_of<T>(), &value));
}

namespace detail {

/// Converts to a field's type as an assignment does, where braces would refuse to narrow.
template <number From>
struct narrowing {
    From value;
    template <number To>
    constexpr operator To() const {
        return static_cast<To>(value);
    }
};

template <class Part>
constexpr auto as_field(const Part& part) {
    if constexpr (number<Part>)
        return narrowing<Part>{part};
    else
        return part;
}

} // namespace detail

/// A struct, pair, tuple or vec from its parts, on the device if any part is there.
template <storable T, expression... Parts>
auto make(const Parts&... parts) {
    if constexpr (detail::on_device<Parts...>) {
        return val<T>(detail::compose_as<T>(parts...));
    } else if constexpr (detail::lane_count<T> == 1 && std::is_aggregate_v<T>) {
        return T{detail::as_field(static_cast<detail::plain_t<Parts>>(parts))...};
    } else if constexpr (detail::lane_count<T> == 1) {
        return T{static_cast<detail::plain_t<Parts>>(parts)...};
    } else {
        T result{};
        unsigned next = 0;
        const auto append = [&]<class Part>(const Part& part) {
            for (unsigned k = 0; k < detail::lane_count<Part>; ++k) {
                result[next++] = static_cast<detail::lane_t<T>>(detail::lane_at(part, k));
            }
        };
        static_assert((detail::lane_count<Parts> + ...) == detail::lane_count<T>,
                      "metakern: give a value for each lane");
        (append(parts), ...);
        return result;
    }
}

} // namespace metakern
