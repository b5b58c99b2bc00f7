// Folds runs of elements. It is a scan of pairs: the runs begun so far, and the fold of the last. Only a
// tile's total is such a pair, so that within a tile an element costs one operation and no branch.

#include "skeletons/tile_chain.hpp"

#include <metakern/algorithm/select.hpp>

namespace metakern {
namespace skeleton {
namespace {

constexpr std::string_view kernel_name = "reduce_by_key";

struct entry {
    val<bool> starts;
    leaves key, value;
};

/// A count of runs and a fold, as the leaves of one total.
leaves progress(const detail::runs_request& request, const any& count, leaves fold) {
    fold.insert(fold.begin(), cast(request.progress.fields()[0].type, count));
    return fold;
}

position runs_in(const prefix& before) {
    return select(before.exists, position(before.value[0]), 0U);
}

leaves fold_of(const leaves& total) {
    return {total.begin() + 1, total.end()};
}

struct runs_job {
    call& c;
    const detail::runs_request& request;
    fragment element, previous_key, joins, op, emit_key, emit_fold;
    position size;
    span<dynamic> count;

    /// Takes apart an element that follows the key `previous`.
    [[nodiscard]] entry entry_of(const leaves& previous, const leaves& both) const {
        const auto value = both.begin() + std::ptrdiff_t(previous.size());
        const leaves key(both.begin(), value);
        return {!c.apply(joins, {previous, key})[0], key, {value, both.end()}};
    }
    /// The fold of the run that `next` is in, given the fold up to it.
    [[nodiscard]] leaves advance(const leaves& fold, const entry& next) const {
        return choose(next.starts, next.value, c.apply(op, {fold, next.value}));
    }
    void write_key(const position& run, const leaves& key) const { c.evaluate(emit_key, 0U, run, 1, {key}); }
    void write_fold(const position& run, const leaves& fold) const {
        c.evaluate(emit_fold, 0U, run, 1, {fold});
    }
};

/// The starts in a tile: each one's key, and the fold of the run that ends before it. The end of the input is
/// one more start, with no key.
template <address_space Space>
struct kept_starts {
    kept_starts(const detail::runs_request& request, std::size_t room)
        : keys("keys", zeros_of(request.key), room), folds("folds", zeros_of(request.value), room) {}

    /// Work-item `rank` of `group` writes its share of `count` runs, of which the first is number `first`.
    void write(const runs_job& job, const position& first, const position& count, const val<bool>& is_last,
               const position& rank, std::size_t group) const {
        for_(rank, count, group, [&](const position& k) { job.write_key(first + k, keys.get(k)); });
        for_(rank + (first == 0U), count + is_last, group,
             [&](const position& k) { job.write_fold(first + k - 1U, folds.get(k)); });
        if_(is_last && rank == 0U, [&] { job.count[0] = first + count; });
    }

    leaf_arrays<Space> keys, folds;
};

void fold_runs_on_cpu(const runs_job& job, tile_chain& chain, std::size_t tile_size) {
    chain.launch(kernel_name, tile_size, 1, [&](const position& tile) {
        const kept_starts<address_space::private_> kept(job.request, tile_size + 1);
        const position begin = named("begin", tile * tile_size);
        entry head =
            job.entry_of(job.c.evaluate(job.previous_key, 0U, begin), job.c.evaluate(job.element, 0U, begin));
        head.starts = named("starts", tile == 0U || head.starts);
        kept.keys.set(0, head.key);
        kept.folds.set(0, head.value);
        var<std::size_t> count("count", head.starts);
        variables fold("fold", head.value);
        variables key("key", head.key);
        for_(begin + 1U, metakern::min(begin + tile_size, job.size), [&](const position& i) {
            const entry next = job.entry_of(key.get(), job.c.evaluate(job.element, 0U, i));
            kept.keys.set(count, next.key);
            kept.folds.set(count, fold.get());
            count += next.starts;
            fold.set(job.advance(fold.get(), next));
            key.set(next.key);
        });
        kept.folds.set(count, fold.get());
        if (const std::optional<prefix> before =
                chain.exchange(tile, progress(job.request, count, fold.get()))) {
            const leaves carried = fold_of(before->value);
            kept.folds.set(0,
                           choose(head.starts, carried, job.c.apply(job.op, {carried, kept.folds.get(0)})));
            kept.write(job, named("first", runs_in(*before)), count, tile == chain.tiles() - 1U, 0U, 1);
        }
    });
}

/// Each work-item takes `items` consecutive entries, and the first tile starts `lead` before the input, so
/// that their packets are aligned. Several are gathered in local memory, so that the stores coalesce.
void fold_runs_on_gpu(const runs_job& job, tile_chain& chain, std::size_t group, unsigned items,
                      unsigned lanes, const position& lead) {
    chain.launch(kernel_name, items | lanes << 8U, group, [&](const position& tile) {
        // Before the input this wraps around.
        const position first = named("first", (tile * group + local_id()) * items - lead);
        const val<bool> is_last = named("is_last", tile == chain.tiles() - 1U);
        const val<bool> inside = named("inside", first - 1U < job.size && first + items <= job.size);
        leaves previous =
            held("previous", job.c.evaluate(job.previous_key, 0U, metakern::min(first, job.size - 1U)));
        const std::deque<variables> loaded = load_items(job.c, job.element, items, lanes, inside, job.size,
                                                        [&](unsigned k) { return first + k; });
        std::vector<entry> own;
        index32 differ = 0U;
        for (unsigned k = 0; k < items; ++k) {
            own.push_back(job.entry_of(previous, loaded[k].get()));
            differ |= select(own[k].starts, 1U << k, 0U);
            previous = own[k].key;
        }
        var<std::uint32_t> flags("flags", differ);
        // Both ends of the input are starts, and nothing beyond them is.
        if_(!inside, [&] {
            for_(0U, items, [&](const index32& k) {
                const position i = first + k;
                flags = select(i == 0U || i == job.size, flags | 1U << k,
                               select(i < job.size, flags, flags & ~(1U << k)));
            });
        });
        leaves tail = own[0].value;
        for (unsigned k = 0; k < items; ++k) {
            own[k].starts = (flags & 1U << k) != 0U;
            tail = k == 0 ? tail : job.advance(tail, own[k]);
        }

        const auto [before_item, total] = scan_work_items(
            chain, job.c.plan(), group, progress(job.request, popcount(index32(flags)), tail));
        const std::optional<prefix> before_tile = chain.exchange(tile, total);
        if (!before_tile)
            return;
        const position first_run = named("first_run", runs_in(*before_tile));
        const prefix before = chain.join(*before_tile, before_item);
        const position run = named("run", runs_in(before));
        leaves fold = held("fold", fold_of(before.value));
        if (items == 1) {
            if_(own[0].starts, [&] {
                if_(first < job.size, [&] { job.write_key(run, own[0].key); }).else_([&] {
                    job.count[0] = run;
                });
                if_(first != 0U, [&] { job.write_fold(run - 1U, fold); });
            });
            return;
        }
        const kept_starts<address_space::local> kept(job.request, group * items);
        var<std::uint32_t> slot("slot", run - first_run);
        for (const entry& next : own) {
            if_(next.starts, [&] {
                kept.keys.set(slot, next.key);
                kept.folds.set(slot, fold);
                ++slot;
            });
            fold = job.advance(fold, next);
        }
        local_barrier();
        kept.write(job, first_run, named("count", total[0] - is_last), is_last, local_id(), group);
    });
}

} // namespace
} // namespace skeleton

std::size_t detail::fold_runs(const runs_request& request) {
    using namespace skeleton;
    if (request.size == 0)
        return 0;
    call c;
    const fragment element =
        c.record([&](const position& /*row*/, const position& i) { return request.entry(i); });
    const fragment previous_key =
        c.record([&](const position& /*row*/, const position& i) { return request.previous_key(i); });
    const fragment joins = c.record({request.key, request.key},
                                    [&](std::span<const handle> x) { return request.joins(x[0], x[1]); });
    const fragment op = c.record({request.value, request.value},
                                 [&](std::span<const handle> x) { return request.op(x[0], x[1]); });
    const auto record_emit = [&](type t, runs_request::emitter emit) {
        return c.record_at({t},
                           [&](std::span<const handle> x) { return emit(position(x[1]), x[2]), handle{}; });
    };
    const fragment emit_key = record_emit(request.key, request.emit_key);
    const fragment emit_fold = record_emit(request.value, request.emit_fold);
    const traits& found = c.prepare({1, request.size}, overlap::compacts, false);

    const auto extend = [&](const handle& a, const handle& b) {
        const any begun(member(b, 0));
        const any fold(member(b, 1));
        const any joined =
            select(begun != literal(0U), fold, any(request.op(member(a, 1), fold.metakern_node)));
        return compose(request.progress, std::array<operand, 2>{(any(member(a, 0)) + begun).metakern_node,
                                                                joined.metakern_node});
    };
    const fragment recorded_extend = c.record({request.progress, request.progress},
                                              [&](std::span<const handle> x) { return extend(x[0], x[1]); });
    const runs_job job{c,
                       request,
                       element,
                       previous_key,
                       joins,
                       op,
                       emit_key,
                       emit_fold,
                       metakern::argument(request.size, "size"),
                       c.mailbox(kind::uint64, 1)};

    const schedule& plan = c.plan();
    const std::size_t bytes = request.key.size() + request.value.size();
    const std::size_t group = plan.group_size;
    const bool fills_device = plan.warps && is_plenty(request.size, plan);
    const auto items = unsigned(std::clamp<std::size_t>(
        std::bit_floor((plan.warps ? gpu_tile_bytes : gpu_tile_bytes / 4) / (group * bytes)), 1,
        fills_device && !found.has_maths ? 16 : 4));
    const std::size_t cpu_tile = std::max<std::size_t>(plan.private_bytes / 2 / bytes, 64);
    const unsigned lanes = std::min(items, lanes_for(found, plan));
    const std::size_t lead = uses_tiles(plan) ? (0 - c.align_loads(lanes).value_or(0)) % items : 0;
    tile_chain chain(
        c, uses_tiles(plan) ? (lead + request.size) / (group * items) + 1 : divide_up(request.size, cpu_tile),
        request.progress, extend, recorded_extend, nullptr);
    chain.restarts = [](const leaves& total) -> val<bool> { return total[0] != 0U; };
    if (uses_tiles(plan))
        fold_runs_on_gpu(job, chain, group, items, lanes, metakern::argument(lead, "lead"));
    else
        fold_runs_on_cpu(job, chain, cpu_tile);
    std::uint64_t count = 0;
    c.read_mailbox(&count, sizeof count);
    c.finish();
    return count;
}

} // namespace metakern
