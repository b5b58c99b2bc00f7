#include "builder/function.hpp"
#include "ir/arithmetic.hpp"

namespace metakern::detail {
namespace {

/// Adds to a float or double element, and returns its old value.
node_id atomic_add_real(recorder& r, node_id target, node_id value) {
    const type t = r.type_of(target);
    const bool is_double = t.size() == 8;
    const bool is_local =
        r.code.space_of(r.code.operand(r.code.target_root(target), 0)) == address_space::local;
    const std::string_view space = is_local ? "local" : "global";
    const std::string name = fmt::format("mk_atomic_add_{}_{}", space, t.name());
    auto helper = new_function(name, t, {}, {});
    helper->has_effects = true;
    helper->source =
        fmt::format(R"({0} {1}({2} {0}* target, {0} x) {{
#ifdef __NV_CL_C_VERSION
    {0} old;
    __asm__ volatile("atom.{5}.add.{6} %0, [%1], %2;" : "={7}"(old) : "l"((ulong)target), "{7}"(x) : "memory");
    return old;
#else
    volatile {2} {3}* bits = (volatile {2} {3}*)target;
    {3} seen = 0;
    {3} expected;
    do {{
        expected = seen;
        seen = {4}_cmpxchg(bits, expected, as_{3}(as_{0}(expected) + x));
    }} while (seen != expected);
    return as_{0}(seen);
#endif
}}
)",
                    t.name(), name, space, is_double ? "ulong" : "uint", is_double ? "atom" : "atomic",
                    is_local ? "shared" : "global", is_double ? "f64" : "f32", is_double ? 'd' : 'f');
    return r.add(
        {opcode::atomic, t, r.add_function(function_handle(helper.get())), flag::through_helper, "add"},
        {target, value});
}

} // namespace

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
