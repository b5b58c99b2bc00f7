// Each work-item counts the digits of its own chunk, and then scatters it through a small buffer for each
// digit, so that memory is written in whole lines.

#include "skeletons/radix.hpp"

namespace metakern {
namespace skeleton {
namespace {

constexpr unsigned radix = 256;
constexpr std::size_t line_bytes = 128;
constexpr std::size_t least_chunk = std::size_t{1} << 15U;

struct chunk_pass : sort_pass {
    /// After the counts of every chunk, `table` holds whether each chunk was out of order at the start.
    chunk_pass(const radix_job& job, unsigned pass, const detail::region& table, std::size_t chunk_count)
        : sort_pass(job.request, pass % 2, 1 - pass % 2), order(job),
          counts(c.bind("counts", table, kind::uint64).node()),
          chunk(argument(divide_up(job.request.size, chunk_count), "chunk")),
          shift(argument(8 * pass, "shift")), may_skip(argument(job.key.size() > 1, "may_skip")) {}

    [[nodiscard]] position begin() const { return metakern::min(group_id() * chunk, size); }
    [[nodiscard]] position end() const { return metakern::min((group_id() + 1U) * chunk, size); }
    [[nodiscard]] ref<std::uint64_t> is_unsorted(const position& k) const {
        return counts[group_count() * radix + k];
    }

    /// An even number of passes that all do nothing leaves sorted input where it is.
    void leave_if_sorted() const {
        var<bool> unsorted("unsorted", !may_skip);
        for_(position(0U), group_count(),
             [&](const position& k) { unsorted = unsorted || is_unsorted(k) != 0U; });
        if_(!unsorted, [] { return_(); });
    }

    key_order order;
    span<std::uint64_t> counts;
    position chunk;
    index32 shift;
    val<bool> may_skip;
};

void check_order(chunk_pass& p) {
    // In runs, so that the test is vectorised and unsorted input still ends it at once.
    constexpr unsigned run = 1024;
    var<std::uint32_t> descents("descents", 0U);
    var<std::size_t> first("first", metakern::max(p.begin(), 1U));
    while_([&] { return first < p.end() && descents == 0U; },
           [&] {
               for_(first, metakern::min(first + run, p.end()), [&](const position& i) {
                   descents += p.order.bits(p.load(i)) < p.order.bits(p.load(i - 1U));
               });
               first += run;
           });
    p.is_unsorted(group_id()) = descents;
}

void count_digits(chunk_pass& p) {
    p.leave_if_sorted();
    // Two sets of counters, so that a run of one digit does not wait on a single one.
    const private_span<std::uint64_t> own = private_array<std::uint64_t>(2 * radix, "own");
    for_(0U, 2 * radix, [&](const index32& d) { own[d] = 0U; });
    for_(p.begin(), p.end(),
         [&](const position& i) { ++own[2U * p.order.digit(p.load(i), p.shift, radix) + i % 2U]; });
    for_(0U, radix,
         [&](const index32& d) { p.counts[group_id() * radix + d] = own[2U * d] + own[2U * d + 1U]; });
}

void scatter_digits(chunk_pass& p) {
    p.leave_if_sorted();
    const auto line = unsigned(std::clamp<std::size_t>(std::bit_floor(line_bytes / p.element.size()), 1, 32));
    const private_span<std::uint64_t> next = private_array<std::uint64_t>(radix, "next");
    const private_span<std::uint32_t> filled = private_array<std::uint32_t>(radix, "filled");
    const private_leaves lines("lines", zeros_of(p.element), std::size_t{radix} * line);
    var<std::size_t> placed("placed", 0U);
    for_(0U, radix, [&](const index32& d) {
        for_(position(0U), group_count(), [&](const position& k) {
            if_(k == group_id(), [&] { next[d] = placed; });
            placed += p.counts[k * radix + d];
        });
        filled[d] = 0U;
    });
    const auto flush = [&](const index32& d, const position& count) {
        const position first = named("first", next[d]);
        for_(position(0U), count,
             [&](const position& k) { p.store(first + k, lines.get(position(d) * line + k)); });
        next[d] = first + count;
    };
    for_(p.begin(), p.end(), [&](const position& i) {
        const leaves x = p.load(i);
        const index32 d = named("digit", p.order.digit(x, p.shift, radix));
        const index32 slot = named("slot", filled[d]);
        lines.set(d * line + slot, x);
        filled[d] = (slot + 1U) % line;
        if_(slot == line - 1, [&] { flush(d, line); });
    });
    for_(0U, radix, [&](const index32& d) { flush(d, filled[d]); });
}

} // namespace

unsigned radix_sort_in_chunks(const radix_job& job) {
    const std::size_t chunks = std::clamp<std::size_t>(
        job.request.size / least_chunk, 1, std::min<std::size_t>(2 * schedule_of(job.on).units, 256));
    const detail::region table = detail::allocate(job.on, chunks * (radix + 1), 8);
    for (unsigned pass = 0; pass < job.key.size(); ++pass) {
        chunk_pass p(job, pass, table, chunks);
        if (pass == 0)
            p.c.launch("radix_check", {}, chunks, 1, [&] { check_order(p); });
        p.c.launch("radix_count", {}, chunks, 1, [&] { count_digits(p); });
        p.c.launch("radix_scatter", {}, chunks, 1, [&] { scatter_digits(p); });
        p.c.finish();
    }
    return job.key.size() % 2;
}

} // namespace skeleton

unsigned detail::radix_sort(const sort_request& request, type key, bool descending) {
    if (request.size < 2)
        return 0;
    const skeleton::radix_job job{request, *queue_choice::current(), key, descending};
    const std::optional<unsigned> side =
        uses_tiles(skeleton::schedule_of(job.on)) ? radix_sort_in_tiles(job) : std::nullopt;
    return side ? *side : radix_sort_in_chunks(job);
}

} // namespace metakern
