// Each work-item counts the digits of its own chunk, and then scatters it through a buffer for each
// digit, so that memory is written in long runs.

#include "skeletons/radix.hpp"

namespace metakern::skeleton {
namespace {

constexpr unsigned radix = 256;

constexpr std::size_t least_chunk = std::size_t{1} << 15U;

/// Digits are found a batch at a time, in a loop that the compiler vectorises.
constexpr unsigned batch = 256;

struct chunk_pass : sort_pass {
    /// After the counts of every chunk, `table` holds each chunk's survey.
    chunk_pass(const radix_job& job, unsigned pass, const detail::region& table, std::size_t chunk_count)
        : sort_pass(job.request, pass % 2, 1 - pass % 2), order(job),
          counts(c.bind("counts", table, kind::uint64).node()),
          chunk(argument(divide_up(job.request.size, chunk_count), "chunk")),
          shift(argument(8 * pass, "shift")), may_skip(argument(job.key.size() > 1, "may_skip")) {}

    [[nodiscard]] position begin() const { return metakern::min(group_id() * chunk, size); }
    [[nodiscard]] position end() const { return metakern::min((group_id() + 1U) * chunk, size); }
    /// The bits in which a chunk's keys differ from the first key of all, and whether it is out of order.
    [[nodiscard]] ref<std::uint64_t> varying_bits(const position& k) const {
        return counts[group_count() * radix + 2U * k];
    }
    [[nodiscard]] ref<std::uint64_t> is_unsorted(const position& k) const {
        return counts[group_count() * radix + 2U * k + 1U];
    }

    /// Passes do nothing in pairs, which leaves the elements on the side where they were.
    void leave_if_idle() const {
        var<std::size_t> varying("varying", 0U);
        var<bool> unsorted("unsorted", false);
        for_(position(0U), group_count(), [&](const position& k) {
            varying |= varying_bits(k);
            unsorted = unsorted || is_unsorted(k) != 0U;
        });
        if_(may_skip && (!unsorted || (varying >> (shift & ~15U) & 0xFFFFU) == 0U), [] { return_(); });
    }

    /// Calls `mixed(first, count, digits)` for each batch of the chunk, or `uniform(first, count, digit)` if
    /// it has one digit, as most have once a pass has gathered equal keys.
    template <class Mixed, class Uniform>
    void in_batches(const Mixed& mixed, const Uniform& uniform) {
        const private_span<std::uint32_t> digits = private_array<std::uint32_t>(batch, "digits");
        for_(begin(), end(), batch, [&](const position& first) {
            const position count = named("count", metakern::min(end() - first, batch));
            for_(position(0U), count,
                 [&](const position& k) { digits[k] = order.digit(load(first + k), shift, radix); });
            const index32 digit = named("digit", digits[0]);
            var<std::uint32_t> others("others", digits[count - 1U] ^ digit);
            if_(others == 0U,
                [&] { for_(position(0U), count, [&](const position& k) { others |= digits[k] ^ digit; }); });
            if_(others == 0U, [&] { uniform(first, count, digit); }).else_([&] {
                mixed(first, count, digits);
            });
        });
    }

    key_order order;
    span<std::uint64_t> counts;
    position chunk;
    index32 shift;
    val<bool> may_skip;
};

void survey_keys(chunk_pass& p, std::size_t key_bytes) {
    const any model = named("model", p.order.bits(p.load(0U)));
    // NOLINTNEXTLINE(misc-redundant-expression): a zero of the model's type
    var<dynamic> varying("varying", model ^ model);
    var<std::uint32_t> descents("descents", 0U);
    // Most input shows in its first batch that every pass has work.
    var<std::size_t> first("first", metakern::max(p.begin(), 1U));
    const auto in_doubt = [&] {
        val<bool> doubt = descents == 0U;
        for (unsigned shift = 0; shift < 8 * key_bytes; shift += 16)
            doubt = doubt || (varying >> shift & 0xFFFFU) == 0U;
        return first < p.end() && doubt;
    };
    while_(in_doubt, [&] {
        for_(first, metakern::min(first + 4 * batch, p.end()), [&](const position& i) {
            const any bits = p.order.bits(p.load(i));
            varying |= bits ^ model;
            descents |= bits < p.order.bits(p.load(i - 1U));
        });
        first += 4 * batch;
    });
    p.varying_bits(group_id()) = varying;
    p.is_unsorted(group_id()) = descents;
}

void count_digits(chunk_pass& p) {
    p.leave_if_idle();
    // Several sets of counters, so that a run of one digit does not wait on a single one.
    constexpr unsigned sets = 4;
    const private_span<std::uint64_t> own = private_array<std::uint64_t>(sets * radix, "own");
    for_(0U, sets * radix, [&](const index32& d) { own[d] = 0U; });
    const auto count_each = [&](const position& /*first*/, const position& count, const auto& digits) {
        for_(position(0U), count - count % sets, sets, [&](const position& k) {
            for (unsigned set = 0; set < sets; ++set)
                ++own[position(digits[k + set]) + set * radix];
        });
        for_(count - count % sets, count, [&](const position& k) { ++own[digits[k]]; });
    };
    p.in_batches(count_each, [&](const position& /*first*/, const position& count, const index32& d) {
        own[d] += count;
    });
    for_(0U, radix, [&](const index32& d) {
        position total = 0U;
        for (unsigned set = 0; set < sets; ++set)
            total += own[d + set * radix];
        p.counts[group_id() * radix + d] = total;
    });
}

void scatter_digits(chunk_pass& p) {
    p.leave_if_idle();
    const std::size_t line_bytes = p.c.plan().private_bytes / radix;
    const auto line =
        unsigned(std::clamp<std::size_t>(std::bit_floor(line_bytes / p.element.size()), 1, 128));
    // An element has the same place in its digit's line as in a line of the output.
    const private_span<std::uint64_t> next = private_array<std::uint64_t>(radix, "next");
    const private_span<std::uint32_t> slots = private_array<std::uint32_t>(radix, "slots");
    const private_leaves lines("lines", zeros_of(p.element), std::size_t{radix} * line);
    var<std::size_t> placed("placed", 0U);
    for_(0U, radix, [&](const index32& d) {
        for_(position(0U), group_count(), [&](const position& k) {
            if_(k == group_id(), [&] { next[d] = placed; });
            placed += p.counts[k * radix + d];
        });
        slots[d] = d * line + next[d] % line;
    });
    const auto flush = [&](const index32& d, const position& from, const position& to) {
        const position start = named("start", next[d] - from);
        for_(from, to, [&](const position& k) { p.store(start + k, lines.get(position(d) * line + k)); });
        next[d] = start + to;
    };
    const auto flush_rest = [&](const index32& d) {
        flush(d, named("from", next[d] % line), named("to", position(slots[d] % line)));
    };
    const auto copy_batch = [&](const position& first, const position& count, const index32& d) {
        flush_rest(d);
        const position start = named("start", next[d]);
        for_(position(0U), count, [&](const position& k) { p.store(start + k, p.load(first + k)); });
        next[d] = start + count;
        slots[d] = d * line + next[d] % line;
    };
    const auto scatter_batch = [&](const position& first, const position& count, const auto& digits) {
        for_(position(0U), count, [&](const position& k) {
            const index32 d = named("digit", digits[k]);
            const index32 slot = named("slot", slots[d]);
            lines.set(slot, p.load(first + k));
            slots[d] = slot + 1U;
            if_((slot + 1U) % line == 0U, [&] {
                if_(next[d] % line == 0U, [&] { flush(d, 0U, line); }).else_([&] {
                    flush(d, named("from", next[d] % line), line);
                });
                slots[d] = d * line;
            });
        });
    };
    p.in_batches(scatter_batch, copy_batch);
    for_(0U, radix, flush_rest);
}

} // namespace

unsigned radix_sort_in_chunks(const radix_job& job) {
    const std::size_t chunks = std::clamp<std::size_t>(
        job.request.size / least_chunk, 1, std::min<std::size_t>(2 * schedule_of(job.on).units, 256));
    const detail::region table = detail::allocate(job.on, chunks * (radix + 2), 8);
    for (unsigned pass = 0; pass < job.key.size(); ++pass) {
        chunk_pass p(job, pass, table, chunks);
        if (pass == 0)
            p.c.launch("radix_survey", {}, chunks, 1, [&] { survey_keys(p, job.key.size()); });
        p.c.launch("radix_count", {}, chunks, 1, [&] { count_digits(p); });
        p.c.launch("radix_scatter", {}, chunks, 1, [&] { scatter_digits(p); });
        p.c.finish();
    }
    return job.key.size() % 2;
}

} // namespace metakern::skeleton
