#pragma once

#include "ir/tape.hpp"

#include <memory>
#include <optional>

namespace metakern::detail {

/// What a trace is of, which decides what it may contain.
enum class trace_kind : std::uint8_t { call, kernel, function, stream };

/// What streaming remembers from one `<<` to the next.
struct stream_state {
    /// A view's element that the next text may assign to.
    struct assignable {
        node_id value;
        std::uint64_t setter;
        std::vector<node_id> operands;
    };
    /// An assignment that became a call, which the end of its expression closes.
    struct open_store {
        int depth;
        std::string_view closing;
    };

    std::string kernel_name;
    node_id first_in_place = 0;
    std::optional<assignable> last_hole;
    std::vector<open_store> open_stores;
};

/// Appends to a tape, and guards against values that have left their block or trace.
class recorder {
public:
    explicit recorder(trace_kind of) { restart(of); }
    /// Begins another trace, keeping the memory of the last.
    void restart(trace_kind of);

    /// Continues from a copy of what `other` has recorded.
    void copy_from(const recorder& other);

    struct spec {
        opcode op;
        metakern::type type = {};
        std::uint64_t data = 0;
        std::uint8_t flags = 0;
        std::string_view text = {};
    };
    /// Appends a node as given. A statement that opens a block stays open until close().
    node_id add(const spec& what, std::span<const node_id> operand_list);
    node_id add(const spec& what, std::initializer_list<node_id> operand_list = {}) {
        return add(what, std::span(operand_list));
    }
    node_id close();
    /// Records `body` as the block that `opener` opened.
    template <class Body>
    node_id fill(node_id opener, const Body& body) {
        try {
            body();
        } catch (...) {
            while (block_ > opener)
                close();
            throw;
        }
        return close();
    }
    /// Forgets every node from `first` on, and the bindings that they made.
    void rewind(node_id first);

    /// The operand's node. Host data becomes a literal or an argument.
    node_id take(const operand& x);
    node_id literal(type t, const void* bytes);
    node_id literal_bits(type t, std::uint64_t bits) { return add({opcode::literal, t, bits}); }
    node_id zero(type t);
    node_id bind_value(type t, const void* bytes, std::string_view name, std::uint8_t flags = 0);
    /// Binds an array, or finds the node that already binds it with the same role.
    node_id bind_array(const binding& array, std::uint8_t flags, std::string_view name = {});
    /// Binds here what another trace has bound, and returns a node for each slot.
    std::vector<node_id> adopt(const tape& source, const bindings& captured);
    std::uint64_t add_function(const shared<const function_definition>& callee);

    /// Notes the C++ place of what is recorded next, and reports a stale value met since the last place.
    void at(place where) {
        if (where.file != nullptr)
            place_ = where;
        if (!stale_.empty() && where.file != nullptr)
            report_stale();
    }
    /// Reports a stale value that no later place has.
    void finish() {
        if (!stale_.empty())
            report_stale();
    }

    [[nodiscard]] handle wrap(node_id id) const { return {id, serial_, place_}; }
    [[nodiscard]] type type_of(node_id id) const { return code[id].type; }
    [[nodiscard]] std::uint32_t serial() const { return serial_; }
    [[nodiscard]] trace_kind kind() const { return kind_; }
    /// The open block's opener plus 1; 0 at the top.
    [[nodiscard]] node_id block() const { return block_; }
    /// Whether an open block, up to the enclosing section, satisfies `is`.
    [[nodiscard]] bool inside(bool (*is)(opcode)) const;
    [[nodiscard]] place current_place() const { return place_; }

    tape code;
    bindings bound;
    bool literals = false;                ///< whether host numbers are baked in
    bool direct = false;                  ///< whether arrays bind with role::direct
    std::unique_ptr<stream_state> stream; ///< made on first use

private:
    node_id checked(const handle& value);
    node_id reread(node_id target);
    [[noreturn]] void report_stale();

    trace_kind kind_ = trace_kind::call;
    std::uint32_t serial_ = 0;
    node_id block_ = 0;
    place place_;
    std::vector<std::uint8_t> closed_; ///< by node: whether the block that it opened has ended
    std::string stale_;
};

/// While it lives, this thread's typed values record onto `target`.
class recording {
public:
    explicit recording(recorder& target);
    recording(const recording&) = delete;
    recording& operator=(const recording&) = delete;
    ~recording();

private:
    recorder* previous_;
};

/// The recorder of the running lambda; else the stream that an operand belongs to; else the stream used last.
recorder& active(std::initializer_list<const operand*> hints = {});
recorder& active(operands hints);

/// Streams outlive any one call, so they are found by their serial number.
void register_stream(recorder& stream);
void unregister_stream(const recorder& stream) noexcept;
void focus_stream(const recorder& stream);

} // namespace metakern::detail
