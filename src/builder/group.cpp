// Reductions and scans across a work-group. Each is recorded twice: with shuffles, for groups of whole NVIDIA
// warps, and through local memory for the rest. The portable form has no barrier inside a loop, which some
// compilers mishandle.

#include "ir/recorder.hpp"
#include "ir/statements.hpp"

#include <metakern/math.hpp>
#include <metakern/skeleton.hpp>
#include <metakern/work_item.hpp>

namespace metakern::detail {
namespace {

using skeleton::any;
using index = val<std::uint32_t>;
namespace warp = skeleton::warp;

/// One work-item in this many folds its neighbours' values.
constexpr unsigned run = 16;

struct collective {
    collective(const handle& value, combiner combine, place at)
        : op(combine), where(at), x(named("item", value, at)),
          lid(named("rank", index(local_linear_id(at)), at)),
          size(val<std::size_t>(work_item(query::local_size, 3, at))),
          scratch(group_scratch(type_of(value))) {}

    [[nodiscard]] any fold(const any& a, const any& b) const {
        return any(op(a.metakern_node, b.metakern_node));
    }

    /// The fold of scratch[first], scratch[first + step], ... below `end`. `each` sees every prefix but the
    /// first.
    template <class Each>
    any fold_scratch(const index& first, const index& end, unsigned step, const Each& each) const {
        var<dynamic> folded("folded", scratch[{first, where}]);
        for_(
            first + step, end, step,
            [&](const index& k) {
                folded = fold(folded, scratch[{k, where}]);
                each(k, folded);
            },
            where);
        return folded;
    }
    [[nodiscard]] any fold_scratch(const index& first, const index& end, unsigned step) const {
        return fold_scratch(first, end, step, [](const index&, const any&) {});
    }
    void put(const index& at, const any& value) const { scratch[{at, where}] = {value, where}; }
    void wait() const { local_barrier(where); }

    combiner op;
    place where;
    any x;
    index lid;
    index size;
    local_span<dynamic> scratch;
};

/// `known` is the team's size if that is a literal, and else 0.
void reduce_by_shuffles(const collective& c, const index& team, std::uint64_t known, var<dynamic>& result) {
    const index within_warp = known != 0
                                  ? index(std::uint32_t(std::min<std::uint64_t>(known, warp::size)))
                                  : metakern::named("warp_team", metakern::min(team, warp::size), c.where);
    var<std::uint32_t> distance("distance", 1U);
    while_([&] { return distance < within_warp; },
           [&] {
               result = c.fold(result, warp::shuffle_down(result, distance));
               distance *= 2U;
           },
           c.where);
    const auto among_warps = [&] {
        if_(
            c.lid % warp::size == 0U, [&] { c.put(c.lid / warp::size, result); }, c.where);
        c.wait();
        const index first = (c.lid - c.lid % team) / warp::size;
        result = c.fold_scratch(first, first + team / warp::size, 1);
        c.wait();
    };
    const auto within_one = [&] { result = warp::shuffle(result, c.lid & (warp::size - within_warp)); };
    if (known == 0)
        if_(team > warp::size, among_warps, c.where).else_(within_one, c.where);
    else
        known > warp::size ? among_warps() : within_one();
}

void reduce_in_local_memory(const collective& c, const index& team, var<dynamic>& result) {
    const index first = metakern::named("first", c.lid - c.lid % team, c.where);
    c.put(c.lid, c.x);
    c.wait();
    if_((c.lid - first) % run == 0U,
        [&] { c.put(c.lid, c.fold_scratch(c.lid, metakern::min(c.lid + run, first + team), 1)); }, c.where);
    c.wait();
    if_(
        c.lid == first, [&] { c.put(first, c.fold_scratch(first, first + team, run)); }, c.where);
    c.wait();
    result = c.scratch[{first, c.where}];
    c.wait();
}

struct scan_results {
    var<dynamic> inclusive, exclusive, total;
};

void scan_by_shuffles(const collective& c, scan_results& out) {
    const index lane = metakern::named("lane", c.lid % warp::size, c.where);
    for (unsigned distance = 1; distance < warp::size; distance *= 2) {
        const any below = warp::shuffle_up(out.inclusive, distance);
        if_(
            lane >= distance, [&] { out.inclusive = c.fold(below, out.inclusive); }, c.where);
    }
    out.exclusive = warp::shuffle_up(out.inclusive, 1U);
    if_(
        lane == warp::size - 1, [&] { c.put(c.lid / warp::size, out.inclusive); }, c.where);
    c.wait();
    var<dynamic> before("before", c.scratch[{0, c.where}]);
    out.total = c.fold_scratch(0U, c.size / warp::size, 1, [&](const index& k, const any& prefix) {
        before = select(k < c.lid / warp::size, prefix, before);
    });
    if_(
        c.lid >= warp::size,
        [&] {
            out.inclusive = c.fold(before, out.inclusive);
            out.exclusive = select(lane == 0U, before, [&] { return c.fold(before, out.exclusive); });
        },
        c.where);
    c.wait();
}

void scan_in_local_memory(const collective& c, scan_results& out) {
    const auto keep = [&](const index& k, const any& prefix) { c.put(k, prefix); };
    c.put(c.lid, c.x);
    c.wait();
    if_(
        c.lid % run == 0U, [&] { c.fold_scratch(c.lid, metakern::min(c.lid + run, c.size), 1, keep); },
        c.where);
    c.wait();
    if_(
        c.lid == 0U && c.size > run, [&] { c.fold_scratch(run - 1, c.size, run, keep); }, c.where);
    c.wait();
    // The last element of each whole run now holds its full prefix.
    const auto prefix = [&](const index& k) {
        const any own = c.scratch[{k, c.where}];
        return select(k < run || k % run == run - 1, own, [&] {
            return c.fold(c.scratch[{k - k % run - 1U, c.where}], own);
        });
    };
    out.inclusive = prefix(c.lid);
    out.exclusive = prefix(metakern::max(c.lid, 1U) - 1U);
    out.total = prefix(c.size - 1U);
    c.wait();
}

} // namespace

handle group_reduce(const handle& x, combiner op, const handle* team, place where) {
    const number_mode baked(true);
    const collective c(x, op, where);
    const index members = team != nullptr ? index(*team) : c.size;
    const node given = active().code[members.metakern_node.id];
    var<dynamic> result("reduced", {c.x, where});
    by_feature(
        feature::whole_warps,
        [&] { reduce_by_shuffles(c, members, given.op == opcode::literal ? given.data : 0, result); },
        [&] { reduce_in_local_memory(c, members, result); });
    return any(result).metakern_node;
}

std::array<handle, 3> group_scan(const handle& x, combiner op, place where) {
    const number_mode baked(true);
    const collective c(x, op, where);
    scan_results out{{"inclusive", {c.x, where}}, {"exclusive", {c.x, where}}, {"total", {c.x, where}}};
    by_feature(
        feature::whole_warps, [&] { scan_by_shuffles(c, out); }, [&] { scan_in_local_memory(c, out); });
    return {any(out.inclusive).metakern_node, any(out.exclusive).metakern_node, any(out.total).metakern_node};
}

} // namespace metakern::detail
