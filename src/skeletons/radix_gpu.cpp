// A group ranks its tile by one digit, reorders it in local memory, and writes each digit's run in one piece.
//
// With warps, digits have 8 bits, a warp ranks by voting, and tiles find their places by looking back, so
// that a pass reads the keys once (Adinets and Merrill's Onesweep). Elsewhere digits have 4 bits, each
// work-item counts alone, and the places come from a count and a scan before each pass.

#include "skeletons/radix.hpp"

namespace metakern::skeleton {
namespace {

/// A look-back state is a count under two bits that say what it is of.
constexpr std::uint32_t own_count = 1U << 30U, through_count = 2U << 30U, count_mask = own_count - 1;

struct tiling {
    bool looks_back, swizzles;
    unsigned team, radix, items;
    std::size_t group, size, tiles;

    [[nodiscard]] unsigned bits() const { return unsigned(std::countr_zero(radix)); }
    [[nodiscard]] unsigned teams() const { return unsigned(group) / team; }
};

tiling choose_tiling(const radix_job& job) {
    const schedule plan = schedule_of(job.on);
    const std::size_t n = job.request.size;
    tiling t{};
    t.looks_back = plan.warps && n <= count_mask;
    t.team = plan.warps ? warp::size : 1;
    t.radix = plan.warps ? 256 : 16;
    const bool fills_device = n >= 2 * plan.resident;
    const bool bare_keys = job.request.element.size() <= 4 && !job.request.element.is_struct();
    t.group = plan.warps && fills_device && bare_keys ? 384 : plan.group_size;
    t.swizzles = plan.warps && !bare_keys;
    const std::size_t room = tile_memory(plan, 2 * t.teams() * t.radix + 12 * t.radix + 8 * t.group);
    const std::size_t most = !plan.warps ? 7 : fills_device ? (bare_keys ? 16 : 20) : 8;
    t.items = unsigned(std::min(room / (t.group * job.request.element.size()), most));
    t.size = t.group * t.items;
    t.tiles = t.items == 0 ? 0 : divide_up(n, t.size);
    return t;
}

/// The first element of this work-item, whose others follow `team` apart.
position first_item(const tiling& t) {
    const index32 member = index32(local_id()) % t.team;
    return named("first", group_id() * t.size + start_in_tile(member, t.items));
}

/// Adds how often each digit of every pass occurs to `totals`.
void count_all_digits(sort_pass& p, const key_order& order, const tiling& t, unsigned passes,
                      const span<std::uint32_t>& totals) {
    constexpr unsigned steps = 8;
    const local_span<std::uint32_t> own = local_array<std::uint32_t>(std::size_t{passes} * t.radix, "own");
    for_(local_id(), own.size(), local_size(), [&](const position& k) { own[k] = 0U; });
    local_barrier();
    for_(group_id() * local_size() * steps + local_id(), p.size, global_size() * steps,
         [&](const position& first) {
             std::vector<any> bits;
             for (unsigned step = 0; step < steps; ++step)
                 bits.push_back(named(
                     "bits", order.bits(p.load(metakern::min(first + step * local_size(), p.size - 1U)))));
             for (unsigned step = 0; step < steps; ++step) {
                 if_(first + step * local_size() < p.size, [&] {
                     for (unsigned pass = 0; pass < passes; ++pass)
                         atomic_add(
                             own[pass * t.radix + (index32(bits[step] >> pass * t.bits()) & (t.radix - 1))],
                             1U);
                 });
             }
         });
    local_barrier();
    for_(local_id(), own.size(), local_size(),
         [&](const position& k) { if_(own[k] != 0U, [&] { atomic_add(totals[k], own[k]); }); });
}

/// Writes how often each digit occurs in each tile, digit by digit.
void count_tile_digits(sort_pass& p, const key_order& order, const tiling& t, const index32& shift,
                       const span<dynamic>& places) {
    const local_span<std::uint32_t> own = local_array<std::uint32_t>(t.radix, "own");
    if_(local_id() < t.radix, [&] { own[local_id()] = 0U; });
    local_barrier();
    for_(group_id() * t.size + local_id(), metakern::min((group_id() + 1U) * t.size, p.size), t.group,
         [&](const position& i) { atomic_add(own[order.digit(p.load(i), shift, t.radix)], 1U); });
    local_barrier();
    if_(local_id() < t.radix, [&] { places[local_id() * group_count() + group_id()] = own[local_id()]; });
}

/// One tile of one pass. Work-item d looks after digit d.
class tile_sorter {
public:
    tile_sorter(sort_pass& p, const key_order& order, const tiling& t, const index32& shift)
        : p_(p), order_(order), t_(t), shift_(shift), lid_(named("lid", index32(local_id()))),
          filled_(named("filled", index32(metakern::min(p.size - group_id() * t.size, t.size)))),
          counters_(local_array<std::uint16_t>(std::size_t{t.teams()} * t.radix, "counters")),
          own_counters_(named("own_counters", lid_ / t.team * t.radix)),
          sorted_("sorted", zeros_of(p.element), t.size) {}

    /// Gives each item its rank among its team's items of the same digit. Past the end, items take the last
    /// digit.
    void rank() {
        const position first = first_item(t_);
        for (unsigned k = 0; k < t_.items; ++k)
            items_.emplace_back("item", zeros_of(p_.element));
        std::deque<var<std::uint32_t>> digits;
        for (unsigned k = 0; k < t_.items; ++k)
            digits.emplace_back("digit", 0U);
        const auto load = [&](bool whole) {
            for (unsigned k = 0; k < t_.items; ++k)
                items_[k].set(
                    p_.load(whole ? first + k * t_.team : metakern::min(first + k * t_.team, p_.size - 1U)));
            for (unsigned k = 0; k < t_.items; ++k) {
                const index32 digit = order_.digit(items_[k].get(), shift_, t_.radix);
                digits[k] =
                    whole ? digit : index32(select(first + k * t_.team < p_.size, digit, t_.radix - 1));
            }
        };
        if_(filled_ == t_.size, [&] { load(true); }).else_([&] { load(false); });
        const index32 member = named("member", lid_ % t_.team);
        for (unsigned d = 0; d < t_.radix; d += t_.team)
            counters_[own_counters_ + member + d] = 0;
        for (unsigned k = 0; k < t_.items; ++k) {
            const index32 digit = digits[k];
            const index32 peers = t_.team == 1 ? index32(1U) : warp::match(digit);
            const index32 earlier = named("earlier", popcount(peers & ((1U << member) - 1U)));
            settle();
            const index32 rank = named("rank", counters_[own_counters_ + digit] + earlier);
            settle();
            if_((peers >> member) == 1U, [&] { counters_[own_counters_ + digit] = rank + 1U; });
            ranks_.push_back(named("packed", rank << 16 | digit));
        }
        local_barrier();
    }

    /// Returns how often this work-item's digit occurs in the tile, and turns the counters into sums over
    /// earlier teams.
    index32 count() {
        var<std::uint32_t> total("count", 0U);
        if_(lid_ < t_.radix, [&] {
            for_(0U, t_.teams(), [&](const index32& team) {
                const index32 own = counters_[team * t_.radix + lid_];
                counters_[team * t_.radix + lid_] = total;
                total += own;
            });
        });
        return total;
    }

    /// Moves the items to their places in local memory. Returns where this work-item's digit starts there.
    index32 reorder(const index32& count) {
        const index32 start = named("start", group_exclusive_scan(count, 0U, std::plus<>{}));
        if_(lid_ < t_.radix, [&] {
            for_(0U, t_.teams(), [&](const index32& team) { counters_[team * t_.radix + lid_] += start; });
        });
        local_barrier();
        for (unsigned k = 0; k < t_.items; ++k)
            sorted_.set(slot(counters_[own_counters_ + (ranks_[k] & 0xFFFFU)] + (ranks_[k] >> 16)),
                        items_[k].get());
        return start;
    }

    /// `displacement()` gives, in the work-item of a digit, its place in the output less its place in the
    /// tile.
    template <class Displacement>
    void write(type place_type, const Displacement& displacement) {
        const local_span<dynamic> moves = local_array(place_type, t_.radix, "moves");
        if_(lid_ < t_.radix, [&] { moves[lid_] = displacement(); });
        local_barrier();
        const auto write_all = [&](bool whole) {
            for (unsigned k = 0; k < t_.items; ++k) {
                const index32 at = lid_ + k * unsigned(t_.group);
                const auto put = [&] {
                    const leaves x = sorted_.get(slot(at));
                    p_.store(moves[order_.digit(x, shift_, t_.radix)] + at, x);
                };
                whole ? put() : void(if_(at < filled_, put));
            }
        };
        if_(filled_ == t_.size, [&] { write_all(true); }).else_([&] { write_all(false); });
    }

private:
    /// Regular keys give every digit the same count, which would start them all in one bank of local memory.
    [[nodiscard]] index32 slot(const index32& place) const {
        return t_.swizzles ? index32(place ^ (place / warp::size % warp::size)) : place;
    }

    void settle() const {
        if (t_.team > 1)
            warp::synchronize();
    }

    sort_pass& p_;
    const key_order& order_;
    const tiling& t_;
    index32 shift_, lid_, filled_;
    local_span<std::uint16_t> counters_;
    index32 own_counters_;
    local_leaves sorted_;
    std::deque<variables> items_;
    std::vector<index32> ranks_; ///< above each item's digit
};

/// The memory holds the totals of every pass, then two sets of states. A pass clears the set that the next
/// will use.
void sweep(const radix_job& job, const tiling& t, unsigned passes) {
    const std::size_t set = t.tiles * t.radix;
    const std::size_t first_set = std::size_t{passes} * t.radix;
    const detail::region memory = zeroed_memory(job.on, first_set + std::min(passes, 2U) * set, kind::uint32);
    for (unsigned pass = 0; pass < passes; ++pass) {
        sort_pass p(job.request, job.side_read_in(pass), 1 - pass % 2);
        const key_order order(job);
        const span<dynamic> states = p.c.bind("states", memory, kind::uint32);
        const span<std::uint32_t> totals(states.node());
        const index32 shift = argument(pass * t.bits(), "shift");
        const position own_set = argument(first_set + pass % 2 * set, "own_set");
        const position other_set = argument(first_set + (1 - pass % 2) * set, "other_set");
        const val<bool> clears = argument(pass > 0 && pass + 1 < passes, "clears");
        const schedule& plan = p.c.plan();
        if (pass == 0)
            p.c.launch(
                "radix_histogram", {},
                std::min(divide_up(job.request.size, 8 * plan.group_size), plan.resident / plan.group_size),
                plan.group_size, [&] { count_all_digits(p, order, t, passes, totals); });
        p.c.launch("radix_sweep", {t.items}, t.tiles, t.group, [&] {
            tile_sorter tile(p, order, t, shift);
            tile.rank();
            const index32 count = tile.count();
            const position state = named("state", group_id() * t.radix + local_id());
            var<std::uint32_t> before("before", 0U);
            // The first tile starts from where each digit's elements start in the whole output.
            if_(group_id() == 0U, [&] {
                before = group_exclusive_scan(
                    select(local_id() < t.radix, totals[shift * (t.radix / t.bits()) + local_id()], 0U), 0U,
                    std::plus<>{});
            }).else_([&] {
                if_(local_id() < t.radix, [&] { store_shared(states, own_set + state, own_count | count); });
            });
            const index32 start = tile.reorder(count);
            tile.write(kind::uint32, [&] {
                var<std::size_t> other("other", own_set + state);
                var<bool> done("done", group_id() == 0U);
                while_([&] { return !done; },
                       [&] {
                           const index32 seen = load_shared(states, other - t.radix);
                           before += seen & count_mask;
                           other -= select(seen != 0U, t.radix, 0U);
                           done = seen >= through_count;
                       });
                store_shared(states, own_set + state, through_count | ((before + count) & count_mask));
                if_(clears, [&] { totals[other_set + state] = 0U; });
                return before - start;
            });
        });
        p.c.finish();
    }
}

void count_and_scatter(const radix_job& job, const tiling& t, unsigned passes) {
    const vector_view<std::uint64_t> table(detail::allocate(job.on, t.tiles * t.radix, 8));
    for (unsigned pass = 0; pass < passes; ++pass) {
        sort_pass p(job.request, job.side_read_in(pass), 1 - pass % 2);
        const key_order order(job);
        const span<dynamic> places = p.c.bind("places", table.memory(), kind::uint64);
        const index32 shift = argument(pass * t.bits(), "shift");
        p.c.launch("radix_count_tiles", {t.items}, t.tiles, t.group,
                   [&] { count_tile_digits(p, order, t, shift, places); });
        exclusive_scan(table, table, std::uint64_t{0});
        p.c.launch("radix_scatter_tiles", {t.items}, t.tiles, t.group, [&] {
            tile_sorter tile(p, order, t, shift);
            tile.rank();
            const index32 start = tile.reorder(tile.count());
            tile.write(kind::uint64, [&] { return places[local_id() * group_count() + group_id()] - start; });
        });
        p.c.finish();
    }
}

} // namespace

std::optional<unsigned> radix_sort_in_tiles(const radix_job& job) {
    const tiling t = choose_tiling(job);
    if (t.items == 0)
        return std::nullopt;
    const auto passes = unsigned(8 * job.key.size() / t.bits());
    t.looks_back ? sweep(job, t, passes) : count_and_scatter(job, t, passes);
    return passes % 2;
}

} // namespace metakern::skeleton
