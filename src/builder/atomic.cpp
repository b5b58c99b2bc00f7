#include "builder/vendor.hpp"
#include "ir/arithmetic.hpp"

namespace metakern::detail {

handle atomic(std::string_view name, const handle& target, std::initializer_list<operand> arguments,
              place where) {
    const operand place_in_memory(target);
    recorder& r = active({&place_in_memory});
    std::vector<node_id> inputs{r.take(place_in_memory)};
    const type t = r.type_of(inputs[0]);
    for (const operand& x : arguments)
        inputs.push_back(convert(r, t, r.take(x)));
    r.at(where);
    const node_id root = r.code.target_root(inputs[0]);
    if (r.code[root].op != opcode::load || r.code[inputs[0]].op == opcode::swizzle ||
        r.code.space_of(r.code.operand(root, 0)) == address_space::private_)
        raise("an atomic needs an element of a global or local array, at {}", to_string(where));
    if (t.is_float() && name != "xchg")
        return r.wrap(atomic_add_real(r, inputs[0],
                                      name == "sub" ? unary(r, operation::negate, inputs[1]) : inputs[1]));
    return r.wrap(r.add({opcode::atomic, t, 0, 0, name}, inputs));
}

} // namespace metakern::detail
