// Brings memory and views onto a tape.

#include "builder/function.hpp"
#include "ir/replay.hpp"

#include <metakern/kernel.hpp>

namespace metakern::detail {
namespace {

std::uint8_t array_flags(const recorder& r, role use, bool read_only) {
    if (r.direct || use == role::direct)
        return read_only ? flag::read_only : 0;
    return use == role::output ? flag::is_output : flag::is_input | flag::read_only;
}

/// While it lives, a view's load and store reach the same binding, and its numbers are arguments.
class direct_access {
public:
    explicit direct_access(recorder& r)
        : r_(r), was_direct_(std::exchange(r.direct, true)), had_literals_(std::exchange(r.literals, false)) {
    }
    direct_access(const direct_access&) = delete;
    direct_access& operator=(const direct_access&) = delete;
    ~direct_access() {
        r_.direct = was_direct_;
        r_.literals = had_literals_;
    }

private:
    recorder& r_;
    bool was_direct_, had_literals_;
};

/// Whether the nodes from `first` on print as the one expression `value`, in which nothing stands twice.
bool is_one_expression(const tape& code, node_id first, node_id value) {
    std::vector<bool> used(code.size() - first);
    for (node_id id = code.size(); id-- > first;) {
        if (is_statement(code[id].op))
            return false;
        for (const node_id x :
             id == value || used[id - first] ? code.operands(id) : std::span<const node_id>()) {
            if (x < first || is_leaf(code[x].op))
                continue;
            if (used[x - first])
                return false;
            used[x - first] = true;
        }
    }
    return true;
}

} // namespace

handle bind(const region& memory, type element, role use, bool read_only) {
    recorder& r = active();
    return r.wrap(
        r.bind_array({binding::form::memory, 0, element, memory.buffer, nullptr, memory.offset, memory.count},
                     array_flags(r, use, read_only)));
}

handle bind_host(const void* data, std::size_t count, type element, role use) {
    recorder& r = active();
    if (r.kind() != trace_kind::call)
        raise("a kernel or function cannot keep host memory, near {}: copy it into an mk::vector",
              to_string(r.current_place()));
    return r.wrap(r.bind_array({binding::form::host, 0, element, {}, data, 0, count},
                               array_flags(r, use, use == role::input)));
}

handle bind_local(type element, std::size_t count) {
    recorder& r = active();
    return r.wrap(r.bind_array({binding::form::local, 0, element, {}, nullptr, 0, count}, 0));
}

handle bind_view(type element, std::size_t count, loader load, const storer* store) {
    recorder& r = active();
    const direct_access scope(r);
    const std::array<recorder::spec, 2> inputs{{{opcode::input, kind::uint64}, {opcode::input, element}}};
    std::array<node_id, 3> parts{r.bind_value(kind::uint64, &count, "size")};
    parts[1] = record_section(r, std::span(inputs).first(1),
                              [&](std::span<const handle> x) { return load(position(x[0])); });
    if (store != nullptr)
        parts[2] = record_section(
            r, inputs, [&](std::span<const handle> x) { return (*store)(position(x[0]), x[1]), handle{}; });
    return r.wrap(r.add({opcode::view, element}, std::span(parts).first(store != nullptr ? 3 : 2)));
}

handle load_directly(const located_index& i, loader load) {
    const operand index(i.value.metakern_node);
    recorder& r = active({&index});
    r.at(i.where);
    const direct_access scope(r);
    const node_id first = r.code.size();
    const handle value = load(i.value);
    if (r.kind() != trace_kind::stream || is_one_expression(r.code, first, value.id))
        return value;
    // A hole must be one expression, so the view's code becomes a function.
    const type element = r.type_of(value.id);
    r.rewind(first);
    const auto getter = new_function("element", element, std::array{parameter{kind::uint64}}, i.where);
    trace_into(*getter, trace_kind::function, {"i"}, false,
               [&](std::span<const handle> x) { return load(position(x[0])); });
    return r.wrap(record_call(r, function_handle(getter.get()), std::array{r.take(index)}));
}

void store_directly(const position& i, const handle& value, storer store, place where) {
    const operand index(i.metakern_node);
    recorder& r = active({&index});
    r.at(where);
    const direct_access scope(r);
    store(i, value);
}

} // namespace metakern::detail
