// How the groups of a device see one another's writes.

#include "builder/helper.hpp"
#include "ir/statements.hpp"

#include <metakern/convert.hpp>
#include <metakern/skeleton.hpp>

namespace metakern::skeleton {

void device_fence() {
    detail::by_feature(
        detail::feature::ptx,
        [] {
            detail::statement_helper("mk_device_fence",
                                     R"(    __asm__ volatile("membar.gl;" ::: "memory");)");
        },
        [] { detail::statement_helper("mk_device_fence", "    __sync_synchronize();"); });
}

any load_shared(const span<dynamic>& array, const position& i) {
    detail::recorder& r = detail::active();
    const type t = detail::type_of(array.node());
    const std::string name = fmt::format("mk_load_shared_{}", t.name());
    const std::string source = fmt::format(
        "{0} {1}(volatile global {0}* array, ulong i) {{\n    return array[i];\n}}\n", t.name(), name);
    return any(r.wrap(call_helper(r, name, t, detail::effect::some, source,
                                  {r.take(array.node()), r.take(i.metakern_node)})));
}

void store_shared(const span<dynamic>& array, const position& i, const any& x) {
    detail::recorder& r = detail::active();
    const type t = detail::type_of(array.node());
    const std::string name = fmt::format("mk_store_shared_{}", t.name());
    const std::string source = fmt::format(
        "void {1}(volatile global {0}* array, ulong i, {0} x) {{\n    array[i] = x;\n}}\n", t.name(), name);
    call_helper(r, name, {}, detail::effect::some, source,
                {r.take(array.node()), r.take(i.metakern_node), r.take(cast(t, x).metakern_node)});
}

} // namespace metakern::skeleton
