#pragma once

// The calls through which typed values record onto the tape. Each applies C++'s conversions itself, so it
// serves val<dynamic> too.

#include <metakern/detail/function_ref.hpp>
#include <metakern/types.hpp>

#include <initializer_list>

namespace metakern {

/// A place in C++ source. As a default argument, `place::here()` is the caller's.
struct place {
    const char* file = nullptr; ///< a string that must outlive the trace; null if unknown
    unsigned line = 0;          ///< from 1

    /// The place of the call.
    static constexpr place here(const char* file = __builtin_FILE(), unsigned line = __builtin_LINE()) {
        return {file, line};
    }
};

/// Where an array lives on the device.
enum class address_space : std::uint8_t { global, local, private_ };

namespace detail {

/// A node on the tape of one trace. It keeps its own place, which must outlive the trace for diagnostics.
struct handle {
    std::uint32_t id = 0;
    std::uint32_t trace = 0;
    place where;
};

/// A borrowed input of a recording call. Host data reaches the tape only once the trace is known.
struct operand {
    enum class source : std::uint8_t {
        value,    ///< a handle
        variable, ///< a handle, read anew
        host,     ///< bytes: an argument or a literal, as the running lambda has it
        literal,  ///< bytes, baked in
        argument, ///< bytes, passed at launch
    };

    operand(const handle& value, source how = source::value) : from(how), data(&value) {}
    operand(source how, type t, const void* bytes) : from(how), host_type(t), data(bytes) {}

    source from;
    type host_type;
    const void* data;
};
using operands = std::span<const operand>;

enum class operation : std::uint8_t {
    none,
    negate,
    bit_not,
    logical_not,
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
    equal,
    not_equal,
    less,
    less_equal,
    greater,
    greater_equal,
    logical_and,
    logical_or,
};

/// How a built-in function types its operands and result.
enum class signature : std::uint8_t {
    real,         ///< the common floating type, as in <cmath>
    real_test,    ///< as real, giving bool
    real_and_int, ///< a real and an int, giving the real
    real_to_int,  ///< as real, giving int
    common,       ///< the common type, unpromoted where all operands agree
    geometric,    ///< vectors, giving one lane
    lane_test,    ///< a vector of bools, giving one
};

type type_of(const handle& value);
/// The operand as a value of type `to`; with no type, as it is.
handle convert(type to, const operand& value);
handle reinterpret(type to, const operand& value);
handle saturate(type to, const operand& value);
handle unary(operation op, const operand& value);
handle binary(operation op, const operand& left, const operand& right);
handle select(const operand& condition, const operand& if_true, const operand& if_false);
handle builtin(std::string_view name, signature form, std::initializer_list<operand> arguments);
handle absolute(const operand& value);
/// The smaller or larger operand; NaN if either is.
handle extreme(bool larger, const operand& left, const operand& right);
handle named(std::string_view name, const operand& value, place where);
handle argument(std::string_view name, type t, const void* bytes);

handle compose(type t, operands parts);
handle member(const handle& aggregate, unsigned index);
handle swizzle(const operand& vector, std::span<const unsigned> lanes);

handle declare(type t, const operand* initial, std::string_view name, place where);
handle declare_array(address_space space, type t, std::size_t count, std::string_view name, place where);
handle element(const handle& array, const operand& index, place where);
handle size_of(const handle& array);
/// `target op= value`, or a plain assignment with operation::none.
void assign(const handle& target, operation op, const operand& value, place where);
handle atomic(std::string_view name, const handle& target, std::initializer_list<operand> arguments,
              place where);
/// Whether index < size. If not, the launch throws once it has run.
handle in_bounds(const operand& index, const operand& size, place where);

/// Identifies the running trace's innermost block; 0 outside a trace.
std::uint64_t current_block();
/// Throws if a `val` made in block `home` is assigned inside a device branch or loop.
void check_rebinding(std::uint64_t home, const handle& old_value);

/// While it lives, host numbers that meet device values become literals or else arguments.
class number_mode {
public:
    explicit number_mode(bool literals);
    number_mode(const number_mode&) = delete;
    number_mode& operator=(const number_mode&) = delete;
    ~number_mode();

private:
    bool* mode_;
    bool previous_;
};

} // namespace detail
} // namespace metakern
