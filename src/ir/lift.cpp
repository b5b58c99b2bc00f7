#include "ir/lift.hpp"

#include "ir/arithmetic.hpp"
#include "ir/operator_forms.hpp"
#include "ir/tokens.hpp"

#include <metakern/control.hpp>

#include <algorithm>

namespace metakern::detail {
namespace {

using enum operation;

/// Deeper nesting is left to the driver, so that the stack cannot overflow.
constexpr unsigned max_depth = 64;

/// The operation of two operands that has this symbol; else operation::none.
operation infix_named(std::string_view symbol) {
    const auto* found = std::ranges::find(operator_forms.begin() + std::size_t(add), operator_forms.end(),
                                          symbol, &operator_form::symbol);
    return found == operator_forms.end() ? none : operation(found - operator_forms.begin());
}

/// How many operands a function takes, if they and its result all have one type; else 0.
std::size_t arity(std::string_view name, type t) {
    const auto among = [&](std::string_view names) {
        return names.find(fmt::format(" {} ", name)) != std::string_view::npos;
    };
    if (t.is_integer())
        return t.size() < 4 ? 0 : among(" min max ") ? 2 : among(" clamp ") ? 3 : 0;
    if (!t.is_float())
        return 0;
    if (among(" acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi erf erfc exp exp2 exp10 expm1 fabs "
              "floor log log2 log10 log1p rint round rsqrt sign sin sinh sinpi sqrt tan tanh trunc "))
        return 1;
    return among(" atan2 copysign fdim fmax fmin fmod hypot max min pow powr ") ? 2
           : among(" clamp fma mad mix ")                                       ? 3
                                                                                : 0;
}

class lifter {
public:
    lifter(recorder& r, node_id count, std::span<const token> tokens)
        : r_(r), count_(count), tokens_(tokens) {
        for (const binding& slot : r.bound.slots) {
            if ((r.code[slot.node].flags & flag::exact_name) != 0)
                names_.push_back({std::string(r.code.text(slot.node)), slot.node, true, 0});
        }
    }

    bool run() {
        while (understood_ && next().is != token::form::end)
            statement();
        return understood_;
    }

private:
    /// A variable is the value that it was last given, so only its own block may assign to it.
    struct name {
        std::string text;
        node_id value;
        bool is_const;
        node_id block;
    };

    /// Ends the reading. Callers go on with the stand-in until they notice.
    node_id give_up() {
        understood_ = false;
        at_ = tokens_.size() - 1;
        return r_.literal_bits(kind::int32, 1);
    }

    [[nodiscard]] const token& next() const { return tokens_[at_]; }
    const token& take() { return tokens_[std::exchange(at_, std::min(at_ + 1, tokens_.size() - 1))]; }
    bool accept(std::string_view text) { return next().text == text && (take(), true); }
    void expect(std::string_view text) {
        if (!accept(text))
            give_up();
    }
    name* find(std::string_view text) {
        const auto found = std::ranges::find(names_, text, &name::text);
        return found == names_.end() ? nullptr : &*found;
    }

    // Statements.

    void statement() {
        if (++depth_ > max_depth) {
            give_up();
        } else if (accept("{")) {
            const std::size_t outer = names_.size();
            while (understood_ && !accept("}"))
                statement();
            names_.resize(outer);
        } else if (accept("if")) {
            expect("(");
            const node_id test = convert(r_, kind::boolean, scalar(expression()));
            expect(")");
            block(r_.add({opcode::branch}, {test}));
            if (accept("else"))
                block(r_.add({opcode::otherwise}));
        } else {
            if (accept("return"))
                r_.add({opcode::jump, {}, std::uint64_t(jump::leave_kernel)});
            else if (starts_declaration())
                declaration();
            else
                assignment();
            expect(";");
        }
        --depth_;
    }

    void block(node_id opener) {
        r_.fill(opener, [&] { starts_declaration() ? void(give_up()) : statement(); });
    }

    [[nodiscard]] bool starts_declaration() const {
        return next().text == "const" || next().is == token::form::type;
    }

    void declaration() {
        const bool is_const = accept("const");
        const type t = next().is == token::form::type ? take().of : (give_up(), kind::int32);
        do {
            const token& declared = take();
            if (declared.is != token::form::word || find(declared.text) != nullptr ||
                !is_plain_name(declared.text))
                return void(give_up());
            expect("=");
            names_.push_back(
                {std::string(declared.text), held(declared.text, t, expression()), is_const, r_.block()});
        } while (accept(","));
    }

    void assignment() {
        name* const variable = find(next().is == token::form::hole ? symbol_in(next().hole) : next().text);
        const bool is_element = variable == nullptr || r_.code[variable->value].op == opcode::buffer;
        const node_id target = next().text == "(" ? give_up() : postfix();
        const std::string_view symbol = take().text;
        const operation compound =
            symbol.ends_with('=') ? infix_named(symbol.substr(0, symbol.size() - 1)) : none;
        const bool writable =
            is_element ? target > count_ && r_.code[target].op == opcode::load && !is_read_only(target)
                       : !variable->is_const && variable->block == r_.block();
        if (!writable || (symbol != "=" && (compound == none || compound >= equal)))
            return void(give_up());
        const node_id value = symbol == "=" ? expression() : combine(compound, target, expression());
        if (is_element)
            r_.add({opcode::store}, {target, assigned(r_.type_of(target), value)});
        else
            variable->value = held(variable->text, r_.type_of(target), value);
    }

    [[nodiscard]] bool is_read_only(node_id load) const {
        return (r_.code[r_.code.operand(load, 0)].flags & flag::read_only) != 0;
    }

    /// The variable that a hole is, if any.
    [[nodiscard]] std::string_view symbol_in(node_id hole) const {
        return r_.code[hole].op == opcode::read ? r_.code.text(r_.code.operand(hole, 0)) : "";
    }

    /// A name keeps the statement apart, as in the text, so that no product fuses across it.
    node_id held(std::string_view text, type t, node_id value) {
        const node_id x = assigned(t, value);
        return r_.add({opcode::named, r_.type_of(x), 0, 0, text}, {x});
    }

    node_id assigned(type t, node_id value) {
        if (t.is_struct() || t.is_vector())
            return r_.type_of(value) == t && !is_array(r_.code[value].op) ? value : give_up();
        return convert(r_, t, scalar(value));
    }

    // Expressions. C's rules for scalars are C++'s, which the recorder applies.

    node_id scalar(node_id x) {
        const node& n = r_.code[x];
        return is_array(n.op) || n.type.is_struct() || n.type.is_vector() ? give_up() : x;
    }

    node_id integer(node_id x) { return r_.type_of(x).is_float() ? give_up() : scalar(x); }

    node_id combine(operation op, node_id a, node_id b) {
        const bool on_bits = op >= remainder && op <= shift_right;
        a = on_bits ? integer(a) : scalar(a);
        return binary(r_, op, a, on_bits ? integer(b) : scalar(b));
    }

    node_id expression() {
        node_id x = ++depth_ > max_depth ? give_up() : operators(precedence::conditional);
        if (accept("?")) {
            const node_id a = scalar(expression());
            expect(":");
            const node_id b = scalar(expression());
            const type t = arithmetic_type(r_.type_of(a), r_.type_of(b));
            x = integer(x);
            x = select(r_, x, convert(r_, t, a), b);
        }
        --depth_;
        return x;
    }

    /// Reads operands and the operators between them, while those bind tighter than `outer`.
    node_id operators(precedence outer) {
        node_id x = prefix();
        for (operation op = none; (op = infix_named(next().text)) != none && form_of(op).level < outer;) {
            take();
            x = combine(op, x, operators(form_of(op).level));
        }
        return x;
    }

    node_id prefix() {
        node_id x = 0;
        if (++depth_ > max_depth) {
            x = give_up();
        } else if (accept("-")) {
            x = unary(r_, negate, scalar(prefix()));
        } else if (accept("!")) {
            x = unary(r_, logical_not, scalar(prefix()));
        } else if (accept("~")) {
            x = unary(r_, bit_not, integer(prefix()));
        } else if (next().text == "(" && tokens_[at_ + 1].is == token::form::type) {
            const type t = (take(), take().of);
            expect(")");
            x = scalar(assigned(t, prefix()));
        } else {
            x = postfix();
        }
        --depth_;
        return x;
    }

    node_id postfix() {
        const node_id x = primary();
        if (r_.code[x].op != opcode::buffer)
            return x;
        expect("[");
        const node_id index = integer(expression());
        expect("]");
        return element(x, r_.type_of(index).is_bool() ? convert(r_, kind::int32, index) : index);
    }

    /// Text sees a bool in memory as the byte that it is.
    node_id element(node_id array, node_id index) {
        return r_.type_of(array).is_bool() ? give_up()
                                           : r_.add({opcode::load, r_.type_of(array)}, {array, index});
    }

    node_id primary() {
        const token& first = take();
        r_.at(first.where);
        if (first.is == token::form::number)
            return r_.literal_bits(first.of, first.bits);
        if (first.is == token::form::hole)
            return in_place(first.hole, 0);
        if (first.text == "(") {
            const node_id x = expression();
            return expect(")"), x;
        }
        if (const name* known = find(first.text))
            return known->value;
        return first.is == token::form::word && accept("(") ? call(first.text) : give_up();
    }

    node_id call(std::string_view function) {
        std::vector<node_id> arguments;
        do
            arguments.push_back(scalar(expression()));
        while (accept(","));
        expect(")");
        const node first = r_.code[arguments[0]];
        if (function == "get_global_id" && arguments.size() == 1 && first.op == opcode::literal &&
            first.type.is_integer() && first.data < 2)
            return r_.add({opcode::work_item, kind::uint64, first.data});
        if (function.starts_with("convert_") && arguments.size() == 1)
            return conversion(function.substr(8), arguments[0]);
        const bool alike =
            std::ranges::all_of(arguments, [&](node_id x) { return r_.type_of(x) == first.type; });
        if (!alike || arity(function, first.type) != arguments.size())
            return give_up();
        return r_.add({opcode::builtin, first.type, 0, 0, function}, arguments);
    }

    node_id conversion(std::string_view to, node_id x) {
        const bool saturates = to.ends_with("_sat");
        const std::string_view spelled = to.substr(0, to.size() - (saturates ? 4 : 0));
        const type t = scalar_named(spelled);
        if (t.is_none() || t.name() != spelled || t.is_bool() || r_.type_of(x).is_bool() ||
            (saturates && t.is_float()))
            return give_up();
        return saturates ? r_.add({opcode::saturate, t}, {x}) : convert(r_, t, x);
    }

    /// A hole prints where it stands, so it reads what its variables and elements hold there.
    node_id in_place(node_id id, unsigned depth) {
        const node n = r_.code[id];
        if (n.op == opcode::read) {
            const name* known = find(symbol_in(id));
            const bool fits =
                known != nullptr && !is_array(r_.code[known->value].op) && r_.type_of(known->value) == n.type;
            return fits ? known->value : give_up();
        }
        if (is_leaf(n.op))
            return id;
        if (n.op == opcode::named || n.op == opcode::call || depth > max_depth ||
            r_.code.size() > 16 * count_ + 4096)
            return give_up();
        std::vector<node_id> inputs;
        for (unsigned k = 0; k < r_.code.operands(id).size(); ++k)
            inputs.push_back(in_place(r_.code.operand(id, k), depth + 1));
        if (!understood_)
            return give_up();
        return n.op == opcode::load
                   ? element(inputs[0], inputs[1])
                   : r_.add({n.op, n.type, n.data, 0, std::string(r_.code.text(id))}, inputs);
    }

    recorder& r_;
    node_id count_;
    std::span<const token> tokens_;
    std::vector<name> names_;
    std::size_t at_ = 0;
    unsigned depth_ = 0;
    bool understood_ = true;
};

} // namespace

bool lift_stream(recorder& r, node_id count) {
    const token_list text(r.code, count);
    return !text.tokens.empty() && lifter(r, count, text.tokens).run();
}

} // namespace metakern::detail
