// The map skeleton: one fragment at every position of a vector or matrix.

#include "skeletons/map.hpp"

namespace metakern {

void detail::map_positions(std::string_view name, shape extent, overlap handling,
                           function_ref<void(const position&, const position&)> body) {
    check_definite(extent);
    if (extent.size() == 0)
        return;
    skeleton::call c;
    const skeleton::fragment recorded =
        c.record([&](const position& row, const position& col) { return body(row, col), handle{}; });
    const skeleton::traits& found = c.prepare(extent, handling, true);
    c.join_rows();
    c.coalesce_struct_stores();
    c.plan().gpu ? map_on_gpu(c, name, recorded, found) : map_on_cpu(c, name, recorded, found);
    c.finish();
}

} // namespace metakern
