#include "skeletons/serial_merge.hpp"

namespace metakern::skeleton {
namespace {

/// Each step of a merge waits for the load before it, so this one works from both ends at once.
class two_ended_merger {
public:
    two_ended_merger(sort_pass& p, const run_parts& parts, const position& first, const position& last)
        : p_(p), parts_(parts), first_(first), left_{true, {"left", parts[0]}, {"left_end", parts[1]}},
          right_{false, {"right", parts[2]}, {"right_end", parts[3]}}, front_("front", first),
          back_("back", last) {}

    void merge() {
        const auto both_remain = [&] { return left_.begin < left_.end && right_.begin < right_.end; };
        const auto precedes = [&](const run& a, const run& b) { return comes_first(a, a.end - 1U, head(b)); };
        if_(both_remain(), [&] { if_(precedes(right_, left_), [&] { take_rest(right_); }); });
        // The longer no stretch is found, the more rarely one is looked for.
        var<std::size_t> patience("patience", stretch / 2);
        while_(both_remain, [&] {
            if_(precedes(left_, right_), [] { break_(); });
            if_(shorter() > stretch, [&] {
                if_(take_stretches() >= stretch, [&] {
                    patience = stretch / 2;
                    continue_();
                });
            });
            const position steps = named("steps", metakern::min(shorter(), patience));
            take_from_both_ends(steps);
            patience += steps;
        });
        // Where both ends took the same element, the runs are left as they lie.
        if_(left_.begin > left_.end || right_.begin > right_.end, [&] {
            front_ = first_;
            left_.begin = parts_[0];
            left_.end = parts_[1];
            right_.begin = parts_[2];
            right_.end = parts_[3];
        });
        take_rest(left_);
        take_rest(right_);
    }

private:
    static constexpr unsigned stretch = 16;

    struct run {
        bool is_left;
        var<std::size_t> begin, end;
    };

    leaves read(const run& r, const position& i) {
        return held("item", r.is_left ? p_.load(i) : p_.load_right(i));
    }
    leaves head(const run& r) { return read(r, r.begin); }
    position shorter() { return metakern::min(left_.end - left_.begin, right_.end - right_.begin); }

    /// Whether a run's element `i` goes before an element of the other run.
    val<bool> comes_first(const run& r, const position& i, const leaves& other) {
        return r.is_left ? !p_.less(other, read(r, i)) : p_.less(read(r, i), other);
    }

    void take(run& r, const position& count) {
        for_(position(0U), count, [&](const position& k) { p_.store(front_ + k, read(r, r.begin + k)); });
        front_ += count;
        r.begin += count;
    }

    void take_rest(run& r) { take(r, named("rest", r.end - r.begin)); }

    /// Takes a whole stretch of one run, or else of each as much as comes before the other. Both must be
    /// longer than a stretch. Returns how many elements it took.
    position take_stretches() {
        const position before = named("before", front_);
        const auto whole_or = [&](run& r, const run& other, const auto& otherwise) {
            if_(comes_first(r, r.begin + (stretch - 1), head(other)), [&] {
                take(r, stretch);
            }).else_(otherwise);
        };
        const auto part = [&](run& r, const run& other) {
            const leaves limit = head(other);
            var<std::uint32_t> count("count", 0U);
            for_(0U, stretch, [&](const index32& k) { count += comes_first(r, r.begin + k, limit); });
            take(r, count);
        };
        whole_or(left_, right_, [&] {
            whole_or(right_, left_, [&] {
                part(left_, right_);
                part(right_, left_);
            });
        });
        return front_ - before;
    }

    /// As many steps as the shorter run has elements need no test of bounds, and no branch.
    void take_from_both_ends(const position& steps) {
        for_(position(0U), steps, [&](const position& k) {
            const leaves a = head(left_);
            const leaves b = head(right_);
            const leaves y = read(left_, left_.end - 1U);
            const leaves z = read(right_, right_.end - 1U);
            const val<bool> right_first = named("right_first", p_.less(b, a));
            const val<bool> left_last = named("left_last", p_.less(z, y));
            p_.store(front_ + k, choose(right_first, b, a));
            p_.store(back_ - 1U - k, choose(left_last, y, z));
            left_.begin += !right_first;
            right_.begin += right_first;
            left_.end -= left_last;
            right_.end -= !left_last;
        });
        front_ += steps;
        back_ -= steps;
    }

    sort_pass& p_;
    run_parts parts_;
    position first_;
    run left_, right_;
    var<std::size_t> front_, back_;
};

} // namespace

void merge_serially(sort_pass& p, const run_parts& parts, const position& first, const position& last) {
    two_ended_merger(p, parts, first, last).merge();
}

} // namespace metakern::skeleton
