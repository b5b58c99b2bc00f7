#include "skeletons/tile_chain.hpp"

#include <metakern/algorithm/scan.hpp>

namespace metakern::skeleton {
namespace {

std::size_t words_in(type t) {
    std::size_t count = t.is_struct() ? 0 : t.lanes() * divide_up(t.with_lanes(1).size(), 4);
    for (const field& f : t.fields())
        count += words_in(f.type);
    return count;
}

} // namespace

tile_chain::tile_chain(call& c, std::size_t tiles, type total, detail::combiner op,
                       const fragment& recorded_op, const void* init)
    : c_(c), tiles_(tiles), total_(total), op_(op), recorded_op_(recorded_op),
      tile_count_(argument(tiles, "tiles")), one_pass_(c.plan().chains_groups) {
    if (init != nullptr)
        init_.emplace(detail::argument("init", total, init));
    if (one_pass_) {
        states_.emplace(c.stamped(tiles * words_in(total)));
    } else {
        totals_memory_ = detail::allocate(c.on(), tiles, total.size());
        totals_.emplace(c.bind("totals", totals_memory_, total));
    }
}

void tile_chain::launch(std::string_view name, std::uint64_t variant, std::size_t group_size, work body,
                        std::size_t most_cores) {
    if (one_pass_ && !uses_tiles(c_.plan())) {
        const span<std::uint32_t> counter = c_.counter();
        return c_.launch(name, {variant}, std::min({tiles_, c_.plan().units, most_cores}), 1, [&] {
            var<std::size_t> tile("tile", 0U);
            while_([&] { return tile = atomic_add(counter[0], 1U), tile < tile_count_; },
                   [&] { body(tile); });
            if_(tile == tile_count_ + group_count() - 1U, [&] { counter[0] = 0U; });
            device_fence(); // after streaming stores
        });
    }
    const auto run = [&](std::string_view kernel) {
        c_.launch(kernel, {variant, window_rounds()}, tiles_, group_size, [&] { body(group_id()); });
    };
    if (!one_pass_ && tiles_ > 1) {
        summing_ = true;
        run("tile_totals");
        summing_ = false;
        scan_totals();
    }
    run(name);
}

void tile_chain::scan_totals() const {
    const auto element = [&](detail::role use, const position& i) {
        return detail::element(detail::bind(totals_memory_, total_, use, false), i.metakern_node, {});
    };
    const detail::queue_choice choice(&c_.on());
    detail::run_scan(
        {"scan_totals", tiles_, total_, [&](const position& i) { return element(detail::role::input, i); },
         op_, nullptr,
         [&](const position& i, const detail::handle& /*before*/, const detail::handle& through) {
             detail::assign(element(detail::role::output, i), detail::operation::none, through, {});
         }});
}

prefix tile_chain::start(const leaves& total) const {
    return init_ ? prefix{leaves_of(*init_), true} : prefix{total, false};
}

// Each word carries its own stamp, so a reader needs no fence: it sees a value whole, or sees stamps that
// differ.
void tile_chain::publish(const position& tile, status of, const leaves& value) const {
    const std::vector<index32> words = to_words(value);
    for (std::size_t k = 0; k < words.size(); ++k)
        store_shared(span<dynamic>(states_->words.node()), tile * words.size() + k,
                     position(states_->stamp + std::uint32_t(of)) << 32 | words[k]);
}

std::pair<leaves, index32> tile_chain::peek(const position& tile, const leaves& model) const {
    std::vector<index32> words;
    index32 state;
    for (std::size_t k = 0; k < words_in(total_); ++k) {
        const position word = load_shared(span<dynamic>(states_->words.node()), tile * words_in(total_) + k);
        const index32 own = index32(word >> 32) - states_->stamp;
        state = k == 0 ? own : select(own == state, state, ~0U);
        words.emplace_back(word);
    }
    return {from_words(words, model), state};
}

leaves tile_chain::wait_for_previous(const position& tile, const leaves& total) const {
    variables before("before", total);
    while_(
        [&] {
            const auto [value, state] = peek(tile - 1U, total);
            before.set(value);
            return state != std::uint32_t(status::through);
        },
        [] {});
    return before.get();
}

// A wide window helps at the start, when all resident tiles look back at once. Later it only costs traffic,
// unless tiles hold few elements, as those of structs do.
unsigned tile_chain::window_rounds() const {
    return total_.size() <= 16 && (tiles_ <= 4096 || total_.is_struct()) ? 2 : 1;
}

leaves tile_chain::look_back(const position& tile, const leaves& total) const {
    const unsigned rounds = window_rounds();
    const unsigned window = rounds * warp::size;
    const local_leaves seen("seen", total, window);
    const index32 lane = named("lane", index32(local_id()));
    var<std::uint32_t> nearest("nearest", window);
    while_([&] { return nearest == window; },
           [&] {
               std::vector<std::pair<leaves, index32>> states;
               for (unsigned round = 0; round < rounds; ++round)
                   states.push_back(
                       peek(tile - metakern::min(position(round * warp::size + lane + 1U), tile), total));
               for (unsigned round = rounds; round-- > 0;) {
                   seen.set(round * warp::size + lane, states[round].first);
                   const index32 finished =
                       warp::ballot(states[round].second == std::uint32_t(status::through));
                   const index32 missing =
                       warp::ballot(states[round].second > std::uint32_t(status::through));
                   const index32 nearer = named("nearer", ~finished & (finished - 1U));
                   nearest = select((missing & nearer) != 0U, window,
                                    select(finished != 0U, round * warp::size + popcount(nearer), nearest));
               }
           });
    warp::synchronize();
    // Without floats, any grouping gives the same bits, and a tree is quicker.
    const auto in_a_tree = [&] {
        leaves folded = seen.get(metakern::min(lane * rounds, nearest));
        for (unsigned k = 1; k < rounds; ++k)
            folded = choose(lane * rounds + k <= nearest,
                            fold(seen.get(metakern::min(lane * rounds + k, nearest)), folded), folded);
        for (unsigned distance = 1; distance < warp::size; distance *= 2) {
            const leaves earlier = shuffle_down(folded, distance);
            folded = choose((lane + distance) * rounds <= nearest, fold(earlier, folded), folded);
        }
        return folded;
    };
    if (std::none_of(total.begin(), total.end(), [](const any& leaf) { return type_of(leaf).is_float(); }))
        return in_a_tree();
    variables before("before", seen.get(nearest));
    const auto from_the_left = [&] {
        for_(cast<int>(nearest) - 1, -1, -1,
             [&](const val<int>& k) { before.set(fold(before.get(), seen.get(k))); });
    };
    if (restarts == nullptr)
        from_the_left();
    else
        if_(restarts(seen.get(0)), [&] { before.set(in_a_tree()); }).else_(from_the_left);
    return before.get();
}

std::optional<prefix> tile_chain::exchange(const position& tile, const leaves& total) const {
    const bool shares = uses_tiles(c_.plan());
    const auto as_leader = [&](const auto& body) { shares ? void(if_(local_id() == 0U, body)) : body(); };
    if (summing_) {
        as_leader([&] { (*totals_)[tile] = assemble(total_, total); });
        return std::nullopt;
    }
    const prefix first = start(total);
    variables before("tile_prefix", first.value);
    if (!one_pass_) {
        if_(tile != 0U, [&] { before.set(extend(first, leaves_of((*totals_)[tile - 1U]))); });
    } else if (!shares) {
        if_(tile != 0U, [&] { before.set(wait_for_previous(tile, total)); });
        publish(tile, status::through, extend({before.get(), first.exists || tile != 0U}, total));
    } else {
        const local_leaves shared("shared_prefix", total, 1);
        if_(local_id() < warp::size, [&] {
            if_(tile != 0U, [&] {
                as_leader([&] { publish(tile, status::own_total, total); });
                before.set(look_back(tile, total));
            });
            as_leader([&] {
                publish(tile, status::through, extend({before.get(), first.exists || tile != 0U}, total));
                shared.set(0, before.get());
            });
        });
        local_barrier();
        before.set(shared.get(0));
    }
    return prefix{before.get(), first.exists || tile != 0U};
}

leaves scan_warp(const tile_chain& chain, const index32& lane, leaves own) {
    for (unsigned distance = 1; distance < warp::size; distance *= 2)
        own = choose(lane >= distance, chain.fold(shuffle_up(own, distance), own), own);
    return own;
}

std::pair<prefix, leaves> scan_teams(const tile_chain& chain, const schedule& plan, std::size_t group_size,
                                     const leaves& team_total) {
    if (!plan.warps) {
        const auto [before, total] =
            scan_group(team_total, [&](const leaves& a, const leaves& b) { return chain.fold(a, b); });
        return {{before, local_id() != 0U}, total};
    }
    const local_leaves totals("warp_totals", team_total, group_size / warp::size);
    const index32 own = named("warp", index32(local_id()) / warp::size);
    if_(local_id() % warp::size == warp::size - 1, [&] { totals.set(own, team_total); });
    local_barrier();
    leaves total = totals.get(0);
    leaves before = total;
    for (unsigned k = 1; k < group_size / warp::size; ++k) {
        before = choose(own == k, total, before);
        total = chain.fold(total, held("warp_total", totals.get(k)));
    }
    return {{before, own != 0U}, total};
}

std::pair<prefix, leaves> scan_work_items(const tile_chain& chain, const schedule& plan,
                                          std::size_t group_size, const leaves& own) {
    if (!plan.warps)
        return scan_teams(chain, plan, group_size, own);
    const index32 lane = named("lane", index32(local_id()) % warp::size);
    const leaves through = scan_warp(chain, lane, own);
    const prefix within_warp{shuffle_up(through, 1), lane != 0U};
    const auto [before_warp, total] = scan_teams(chain, plan, group_size, through);
    return {chain.join(before_warp, within_warp), total};
}

std::deque<variables> load_items(call& c, const fragment& element, unsigned count, unsigned lanes,
                                 const val<bool>& whole, const position& size,
                                 detail::function_ref<position(unsigned)> at) {
    std::deque<variables> items;
    for (unsigned k = 0; k < count; ++k)
        items.emplace_back("item", zeros_of(element.result));
    if_(whole, [&] {
        for (unsigned k = 0; k < count; k += lanes) {
            const leaves packet = c.evaluate(element, 0U, at(k), lanes);
            for (unsigned lane = 0; lane < lanes; ++lane)
                items[k + lane].set(lanes == 1 ? packet : lanes_from(packet, lane, 1, 1));
        }
    }).else_([&] {
        for (unsigned k = 0; k < count; ++k)
            items[k].set(c.evaluate(element, 0U, metakern::min(at(k), size - 1U)));
    });
    return items;
}

} // namespace metakern::skeleton
