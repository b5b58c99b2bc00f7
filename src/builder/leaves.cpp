#include "ir/arithmetic.hpp"
#include "ir/replay.hpp"

#include <metakern/convert.hpp>
#include <metakern/skeleton.hpp>

namespace metakern::skeleton {
namespace {

std::vector<detail::node_id> nodes_of(detail::recorder& r, std::span<const any> values) {
    std::vector<detail::node_id> ids;
    for (const any& x : values)
        ids.push_back(r.take(x.metakern_node));
    return ids;
}

} // namespace

leaves leaves_of(const any& value) {
    detail::recorder& r = detail::active();
    std::vector<detail::node_id> ids;
    flatten(r, {detail::wide::form::uniform, r.take(value.metakern_node)}, 1, ids);
    leaves parts;
    for (const detail::node_id id : ids)
        parts.emplace_back(r.wrap(id));
    return parts;
}

any assemble(type whole, std::span<const any> parts) {
    if (whole.is_vector() && parts.size() > 1)
        return cast(whole, join_lanes(parts));
    detail::recorder& r = detail::active();
    const std::vector<detail::node_id> ids = nodes_of(r, parts);
    std::span<const detail::node_id> rest(ids);
    return any(r.wrap(gather_leaves(r, whole, 1, rest).node));
}

any pick_lanes(const any& vector, std::span<const unsigned> lanes) {
    return type_of(vector).is_vector() ? any(detail::swizzle(vector.metakern_node, lanes)) : vector;
}

any join_lanes(std::span<const any> parts) {
    detail::recorder& r = detail::active();
    const std::vector<detail::node_id> ids = nodes_of(r, parts);
    unsigned lanes = 0;
    for (const detail::node_id id : ids)
        lanes += r.type_of(id).lanes();
    return ids.size() == 1
               ? parts[0]
               : any(r.wrap(r.add({detail::opcode::compose, r.type_of(ids[0]).with_lanes(lanes)}, ids)));
}

} // namespace metakern::skeleton
