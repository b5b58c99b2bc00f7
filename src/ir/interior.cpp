#include "ir/interior.hpp"

#include "ir/arithmetic.hpp"

#include <metakern/control.hpp>

#include <algorithm>

namespace metakern::detail {
namespace {

/// No value beyond this is compared, so that differences cannot overflow.
constexpr std::int64_t limit = std::int64_t{1} << 61U;

/// The last node of the block that `opener` opens.
node_id end_of(const tape& code, node_id opener) {
    node_id id = opener;
    while (code[id].op != opcode::end || code[id].data != opener)
        ++id;
    return id;
}

/// The bytes of a buffer that one load or store reaches.
struct reach {
    const binding* slot;
    std::size_t begin, end;

    [[nodiscard]] bool meets(const reach& other) const {
        return slot->buffer == other.slot->buffer && begin < other.end && other.begin < end;
    }
};

} // namespace

interior::interior(const tape& code, const bindings& bound, node_id section, const window& whole)
    : code_(code), bound_(bound), whole_(whole), window_{0, 0, whole.extent}, facts_(code.size()) {
    if (!study(section) || !mark_needed(section) || !check_accesses())
        window_ = {};
}

std::optional<affine> interior::index_of(node_id load) const {
    const std::optional<affine>& index = facts_[code_.operand(load, 1)].value;
    return index ? std::optional(index->from(window_.row, window_.col)) : std::nullopt;
}

/// Shrinks the window around the grid's middle, along the steeper slope of `x`, until `x` is within bounds.
bool interior::confine(const affine& x, std::int64_t low, std::int64_t high) {
    if (std::max(x.per_row, x.per_col) > limit || std::min(x.per_row, x.per_col) < -limit)
        return false;
    const bool by_rows = whole_.extent.rows > 1 && std::abs(x.per_row) > std::abs(x.per_col);
    window line = window_;
    std::size_t& middle = by_rows ? line.row : line.col;
    middle = (by_rows ? whole_.extent.rows : whole_.extent.cols) / 2;
    (by_rows ? line.extent.rows : line.extent.cols) = 1;
    const auto [least, most] = x.from(line.row, line.col).bounds(line.extent);
    if (least < low || most > high)
        return false;
    const std::int64_t slope = by_rows ? x.per_row : x.per_col;
    if (slope == 0)
        return true;
    std::size_t& begin = by_rows ? window_.row : window_.col;
    std::size_t& count = by_rows ? window_.extent.rows : window_.extent.cols;
    const auto down = std::size_t((least - low) / std::abs(slope));
    const auto up = std::size_t((high - most) / std::abs(slope));
    const std::size_t before = std::min(slope > 0 ? down : up, middle - begin);
    count = before + 1 + std::min(slope > 0 ? up : down, begin + count - 1 - middle);
    begin = middle - before;
    return true;
}

/// A position that wraps early on is data, as in a hash, and not worth shrinking the window for.
bool interior::keep_from_wrapping(const affine& x, type t) {
    const bool is_signed = t.is_signed_integer();
    const std::int64_t high =
        t.size() == 8 ? limit : (std::int64_t{1} << (8 * t.size() - (is_signed ? 1 : 0))) - 1;
    const window before = window_;
    if (confine(x, is_signed ? -high : 0, high) && 4 * window_.extent.size() >= 3 * before.extent.size())
        return true;
    window_ = before;
    return false;
}

/// Tests of arguments alone stay undecided, since their values must not pick the kernel.
std::optional<bool> interior::compare(operation op, node_id left, node_id right) {
    const std::optional<affine>& a = facts_[left].value;
    const std::optional<affine>& b = facts_[right].value;
    if (!a || !b || a->plus(*b, -1).is_constant() || !keep_from_wrapping(*a, code_[left].type) ||
        !keep_from_wrapping(*b, code_[left].type))
        return std::nullopt;
    const affine ahead = a->plus(*b, -1);
    const std::int64_t middle = ahead.from(whole_.extent.rows / 2, whole_.extent.cols / 2).base;
    const bool outcome = satisfies(op, middle <=> 0);
    const std::int64_t gap = satisfies(op, std::partial_ordering::equivalent) == outcome ? 0 : 1;
    if (middle != 0 && (middle > 0 ? confine(ahead, gap, 2 * limit) : confine(ahead, -2 * limit, -gap)))
        return outcome;
    return std::nullopt;
}

/// Settles the tests of the global id, and the choices that rest on them.
void interior::decide(node_id id) {
    const node& n = code_[id];
    facts& out = facts_[id];
    const auto x = code_.operands(id);
    const operation op =
        n.op == opcode::binary || n.op == opcode::unary ? operation(n.data) : operation::none;
    const std::string_view name = n.op == opcode::builtin ? code_.text(id) : "";
    if (n.op == opcode::select) {
        if (const std::optional<bool> taken = facts_[x[0]].truth)
            out.same_as = x[*taken ? 1 : 2];
    } else if (name == "min" || name == "max") {
        if (const auto first = compare(name == "min" ? operation::less : operation::greater, x[0], x[1]))
            out.same_as = x[*first ? 0 : 1];
    } else if (is_logical(op)) {
        for (const unsigned k : {0U, 1U}) {
            if (const std::optional<bool> known = facts_[x[k]].truth; known && !out.same_as)
                out.same_as = x[*known == (op == operation::logical_and) ? 1 - k : k];
        }
    } else if (is_comparison(op)) {
        out.truth = compare(op, x[0], x[1]);
    } else if (op == operation::logical_not || (n.op == opcode::named && n.type.is_bool())) {
        if (const std::optional<bool> known = facts_[x[0]].truth)
            out.truth = *known != (op == operation::logical_not);
    }
    if (const std::optional<node_id> same = out.same_as) {
        out = facts_[*same];
        out.same_as = same;
    }
}

/// Values are followed modulo 2^64, so a narrower one is linear only where it does not wrap.
void interior::follow_integer(node_id id) {
    const node& n = code_[id];
    std::optional<affine> x = as_affine(code_, bound_, id, [&](node_id operand) {
        const std::optional<affine>& known = facts_[operand].value;
        return known ? &*known : nullptr;
    });
    if (n.op == opcode::unary && operation(n.data) == operation::negate) {
        if (const std::optional<affine>& known = facts_[code_.operand(id, 0)].value)
            x = affine().plus(*known, -1);
    }
    if (n.op == opcode::size_of)
        x = affine{std::int64_t(bound_.slots[code_[code_.operand(id, 0)].data].count)};
    if (n.op == opcode::work_item)
        x = n.data == 0 ? affine{std::int64_t(whole_.col), 0, 1} : affine{std::int64_t(whole_.row), 1, 0};
    if (x && (n.type.size() == 8 || keep_from_wrapping(*x, n.type)))
        facts_[id].value = x;
}

bool interior::study_value(node_id id) {
    const node& n = code_[id];
    facts& out = facts_[id];
    if (n.op == opcode::in_bounds || (n.op == opcode::work_item && n.data > 1) ||
        (n.op == opcode::call && code_.callee(id).knows_position))
        return false;
    out.varies = n.op == opcode::work_item || n.op == opcode::read;
    for (const node_id x : code_.operands(id)) {
        const bool takes_array = n.op == opcode::load || n.op == opcode::size_of;
        if (is_array(code_[x].op) && (!takes_array || code_[x].op != opcode::buffer))
            return false;
        out.varies = out.varies || facts_[x].varies;
    }
    decide(id);
    if (!out.same_as && n.type.is_integer() && !n.type.is_vector())
        follow_integer(id);
    return true;
}

/// Walks the statements that run inside the window, and marks those that stay.
bool interior::study(node_id first) {
    for (node_id id = 0; id < code_.size(); ++id) {
        if (code_[id].op == opcode::literal || code_[id].op == opcode::argument)
            study_value(id);
    }
    unsigned depth = 0; // of the open blocks that may or may not run
    for (node_id id = first + 1; id + 1 < code_.size(); ++id) {
        const node& n = code_[id];
        facts& out = facts_[id];
        if (!is_statement(n.op)) {
            if (!is_leaf(n.op) && !study_value(id))
                return false;
            continue;
        }
        switch (n.op) {
            case opcode::branch: out.truth = facts_[code_.operand(id, 0)].truth; break;
            case opcode::otherwise:
                if (const std::optional<bool> taken = facts_[code_[id - 1].data].truth)
                    out.truth = !*taken;
                break;
            case opcode::counted_loop:
                out.varies =
                    std::ranges::any_of(code_.operands(id), [&](node_id x) { return facts_[x].varies; });
                break;
            case opcode::end: out.truth = facts_[n.data].truth; break;
            case opcode::jump:
                if (jump(n.data) == jump::leave_kernel)
                    return depth == 0;
                break;
            case opcode::store: {
                const node_id target = code_.operand(id, 0);
                const node_id root = code_.target_root(target);
                if (code_[root].op == opcode::load && (depth != 0 || root != target))
                    return false;
                break;
            }
            case opcode::variable:
            case opcode::loop:
            case opcode::loop_test: break;
            default: return false;
        }
        out.needed = !out.truth;
        if (out.needed)
            depth += opens_block(n.op) ? 1 : n.op == opcode::end ? -1 : 0;
        else if (!*out.truth)
            id = end_of(code_, id);
    }
    return true;
}

/// From before the section, the body may need only what reads a device scalar.
bool interior::mark_needed(node_id first) {
    for (node_id id = code_.size(); id-- > 0;) {
        const facts& at = facts_[id];
        const node& n = code_[id];
        if (!at.needed || at.truth || n.op == opcode::size_of || (n.op == opcode::load && index_of(id)))
            continue;
        if (id < first && !is_leaf(n.op) && n.op != opcode::cast)
            return false;
        if (at.same_as) {
            facts_[*at.same_as].needed = true;
            continue;
        }
        const bool overwrites =
            n.op == opcode::store && n.data == 0 && code_[code_.operand(id, 0)].op == opcode::load;
        for (const node_id x : code_.operands(id).subspan(overwrites ? 1 : 0))
            facts_[x].needed = true;
    }
    return true;
}

/// The map may put stores off, so none may reach what a later load or store does.
bool interior::check_accesses() {
    std::vector<std::pair<node_id, bool>> accesses;
    for (node_id id = 0; id < code_.size(); ++id) {
        const bool writes = code_[id].op == opcode::store;
        const node_id load = writes ? code_.operand(id, 0) : id;
        if (!facts_[id].needed || code_[load].op != opcode::load)
            continue;
        const facts& index = facts_[code_.operand(load, 1)];
        const std::size_t count = bound_.slots[code_[code_.operand(load, 0)].data].count;
        const bool suits =
            index.value ? confine(*index.value, 0, std::int64_t(count) - 1) &&
                              (std::abs(index.value->per_col) == 1 || (index.value->per_col == 0 && !writes))
                        : !writes && !index.varies;
        if (!suits)
            return false;
        accesses.emplace_back(load, writes);
    }
    std::vector<reach> written;
    for (const auto& [load, writes] : accesses) {
        const binding& slot = bound_.slots[code_[code_.operand(load, 0)].data];
        const std::optional<affine> index = index_of(load);
        const auto [low, high] =
            index ? index->bounds(window_.extent) : std::pair<std::int64_t, std::int64_t>(0, slot.count - 1);
        const reach bytes{&slot, (slot.offset + std::size_t(low)) * slot.element.size(),
                          (slot.offset + std::size_t(high) + 1) * slot.element.size()};
        if (std::ranges::any_of(written, [&](const reach& earlier) { return earlier.meets(bytes); }))
            return false;
        if (writes)
            written.push_back(bytes);
    }
    return !written.empty();
}

} // namespace metakern::detail
