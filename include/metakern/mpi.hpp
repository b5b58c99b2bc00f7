#pragma once

/// @file
/// Algorithms over a range that is split among the ranks of a communicator, in rank order. Link
/// metakern::mpi.
///
/// Every rank makes each call, with its own part, which may be empty, and gets the same result. If the call
/// fails on one rank, it throws on all. A reduction or scan sends one small record from each rank.

#include <metakern/metakern.hpp>

#include <mpi.h>

#include <functional>

/// Algorithms over a range that is split among the ranks. Every rank makes each call, with its own part, and
/// gets the same result; if it fails on one rank, it throws on all.
namespace metakern::mpi {

/// A private copy of an MPI communicator, and this rank's queue. Make and destroy it on every rank, while MPI
/// runs.
class communicator {
public:
    /// The ranks of a node take the devices that are like default_device() in turn. Throws before MPI_Init.
    explicit communicator(MPI_Comm ranks = MPI_COMM_WORLD);
    communicator(const communicator&) = delete;
    communicator& operator=(const communicator&) = delete;
    /// Frees the copy, unless MPI has ended.
    ~communicator();

    /// This process's number, from 0.
    [[nodiscard]] std::size_t rank() const { return rank_; }
    /// The number of ranks.
    [[nodiscard]] std::size_t size() const { return size_; }
    /// Make this rank's vectors here.
    [[nodiscard]] const metakern::queue& queue() const { return *queue_; }

    /// Runs `work` on each rank. If it throws on any, all throw.
    void together(detail::function_ref<void()> work) const;
    /// As together(), and gives every rank what `work` returned on each, in rank order. That travels as
    /// bytes.
    template <class Work>
    auto gather(const Work& work) const {
        using record = decltype(work());
        detail::host_buffer<record> buffer(size_);
        record* const all = buffer.data();
        exchange([&] { all[rank_] = work(); }, all, sizeof(record));
        return std::vector<record>(all, all + size_);
    }
    /// `mine` is this rank's bytes of a sequence in which each rank has `counts[rank]` elements. Returns the
    /// same positions of the sequence in which the ranks' parts stand in the opposite order.
    [[nodiscard]] std::vector<std::byte> reverse_parts(std::vector<std::byte> mine,
                                                       const std::vector<std::size_t>& counts,
                                                       std::size_t element_size) const;

private:
    void exchange(detail::function_ref<void()> work, void* records, std::size_t record_size) const;

    MPI_Comm ranks_ = MPI_COMM_NULL;
    std::size_t rank_ = 0, size_ = 0;
    const metakern::queue* queue_ = nullptr;
};

namespace parts {

/// What a rank found in its `count` elements.
template <class T>
struct found {
    std::size_t count = 0;
    T value{};
};

/// `local(r)` of each rank that has elements, in rank order.
template <class R, class Local>
auto collect(const communicator& ranks, const R& r, const Local& local) {
    using record = found<decltype(local(r))>;
    auto all = ranks.gather([&] {
        const std::size_t count = detail::as_range(r).size();
        return count == 0 ? record{} : record{count, local(r)};
    });
    std::erase_if(all, [](const record& part) { return part.count == 0; });
    return all;
}

template <class T>
const std::vector<T>& not_empty(const std::vector<T>& all) {
    if (all.empty())
        detail::fail("the range is empty on every rank, so the result is undefined");
    return all;
}

/// The sum of `field` of each part: floats in long double, and integers as they wrap.
template <class T, class Field = std::identity>
auto add_up(const std::vector<found<T>>& all, const Field& field = {}) {
    using result = std::remove_cvref_t<decltype(field(all[0].value))>;
    std::conditional_t<std::is_floating_point_v<result>, long double, std::uint64_t> total = 0;
    for (const found<T>& part : all)
        total += static_cast<decltype(total)>(field(part.value));
    return static_cast<result>(total);
}

/// The fold of a range that is not empty, as a T.
template <class T, class R, class Op>
T fold(const R& r, const Op& op) {
    const auto& in = detail::as_range(r);
    return metakern::reduce(in.slice(1, in.size() - 1), static_cast<T>(in.at(0)), op);
}

/// The parts' values, on the device: an operator may not run on the host.
template <class T>
vector<T> values_of(const communicator& ranks, std::span<const found<T>> all) {
    detail::host_buffer<T> values(all.size());
    T* next = values.view().data();
    for (const found<T>& part : all) {
        if (part.count != 0)
            *next++ = part.value;
    }
    return {ranks.queue(), std::span(values.view().data(), next)};
}

/// The global index of the first least or greatest element.
template <bool Largest, class R>
std::size_t find_extreme(const communicator& ranks, const R& r) {
    const auto all = not_empty(collect(ranks, r, [](const R& own) {
        const std::size_t at = Largest ? metakern::argmax(own) : metakern::argmin(own);
        return found<element_t<const R>>{at, detail::as_range(own).at(at)};
    }));
    auto best = all[0].value;
    for (std::size_t k = 1, first = all[0].count; k < all.size(); first += all[k++].count) {
        const auto x = all[k].value.value;
        if (!metakern::isnan(best.value) &&
            (metakern::isnan(x) || (Largest ? x > best.value : x < best.value)))
            best = {first + all[k].value.count, x};
    }
    return best.count;
}

template <class T, bool Inclusive, class In, class Out, class Op>
void scan(const communicator& ranks, const In& in, Out& out, const T* init, const Op& op) {
    const std::vector<found<T>> all = ranks.gather([&] {
        const std::size_t count = detail::as_range(in).size();
        detail::check_room(count, out.size());
        return count == 0 ? found<T>{} : found<T>{count, fold<T>(in, op)};
    });
    ranks.together([&] {
        const vector<T> earlier = values_of<T>(ranks, std::span(all).first(ranks.rank()));
        const T start = init != nullptr   ? metakern::reduce(earlier, *init, op)
                        : earlier.empty() ? T{}
                                          : fold<T>(earlier, op);
        detail::scan_range<T>("scan_part", detail::as_range(in),
                              init != nullptr || !earlier.empty() ? &start : nullptr, op,
                              [&](const position& i, const val<T>& before, const val<T>& through) {
                                  detail::store_at(out, i, Inclusive ? through : before);
                              });
    });
}

} // namespace parts

/// @{ As its namesake in metakern, over the parts of all ranks. It waits, and takes no options.
template <class Accumulator = void, range R>
auto sum(const communicator& ranks, const R& r) {
    return parts::add_up(
        parts::collect(ranks, r, [](const R& own) { return metakern::sum<Accumulator>(own); }));
}

template <class Accumulator = void, range R>
auto abs_sum(const communicator& ranks, const R& r) {
    return parts::add_up(
        parts::collect(ranks, r, [](const R& own) { return metakern::abs_sum<Accumulator>(own); }));
}

template <class Accumulator = void, range R>
auto sqr_sum(const communicator& ranks, const R& r) {
    return parts::add_up(
        parts::collect(ranks, r, [](const R& own) { return metakern::sqr_sum<Accumulator>(own); }));
}

template <class Accumulator = void, range R>
auto sums(const communicator& ranks, const R& r) {
    const auto all = parts::collect(ranks, r, [](const R& own) { return metakern::sums<Accumulator>(own); });
    using result = decltype(all[0].value);
    return result{parts::add_up(all, [](const result& s) { return s.sum; }),
                  parts::add_up(all, [](const result& s) { return s.abs_sum; }),
                  parts::add_up(all, [](const result& s) { return s.sqr_sum; })};
}

template <class Accumulator = void, range A, range B>
auto dot(const communicator& ranks, const A& a, const B& b) {
    return parts::add_up(ranks.gather([&] {
        return parts::found<decltype(metakern::dot<Accumulator>(a, b))>{1, metakern::dot<Accumulator>(a, b)};
    }));
}

template <range R, class Predicate>
std::uint64_t count_if(const communicator& ranks, const R& r, const Predicate& predicate) {
    return parts::add_up(
        parts::collect(ranks, r, [&](const R& own) { return metakern::count_if(own, predicate); }));
}

template <range R, class Predicate>
bool any_of(const communicator& ranks, const R& r, const Predicate& predicate) {
    return mpi::count_if(ranks, r, predicate) != 0;
}

template <range R, class Predicate>
bool all_of(const communicator& ranks, const R& r, const Predicate& predicate) {
    return mpi::count_if(ranks, r, [&](const auto& x) { return !detail::invoke(predicate, x); }) == 0;
}
/// @}

/// @{ As its namesake in metakern, over the parts of all ranks; an index counts from the start of rank 0's.
/// It waits, takes no options, and throws if every part is empty.
template <range R>
auto mean(const communicator& ranks, const R& r) {
    const auto all =
        parts::not_empty(parts::collect(ranks, r, [](const R& own) { return metakern::mean(own); }));
    long double count = 0;
    long double total = 0;
    for (const auto& part : all) {
        count += part.count;
        total += static_cast<long double>(part.value) * part.count;
    }
    return static_cast<decltype(all[0].value)>(total / count);
}

template <range R>
auto moments(const communicator& ranks, const R& r) {
    // The differences between the ranks' means are squared, so each mean needs more digits than a float has.
    const auto all = parts::not_empty(parts::collect(ranks, r, [](const R& own) {
        if (queue_of(own).device().info().has_doubles)
            return metakern::moments<double>(own);
        const auto centre = metakern::mean<float>(own);
        const auto about = metakern::moments<float>(detail::as_range(own) - centre);
        return moments_result<double>{double(centre) + about.mean, about.variance};
    }));
    long double count = 0;
    long double centre = 0;
    long double squares = 0;
    for (const auto& part : all) {
        const long double gap = part.value.mean - centre;
        const long double share = part.count / (count + part.count);
        squares += static_cast<long double>(part.value.variance) * part.count + gap * gap * count * share;
        centre += gap * share;
        count += part.count;
    }
    using result = detail::mean_t<void, R>;
    return moments_result<result>{static_cast<result>(centre), static_cast<result>(squares / count)};
}

template <range R>
auto variance(const communicator& ranks, const R& r) {
    return mpi::moments(ranks, r).variance;
}

template <range R>
auto minmax(const communicator& ranks, const R& r) {
    const auto all =
        parts::not_empty(parts::collect(ranks, r, [](const R& own) { return metakern::minmax(own); }));
    auto ends = all[0].value;
    for (const auto& part : all)
        ends = {metakern::min(ends.min, part.value.min), metakern::max(ends.max, part.value.max)};
    return ends;
}

template <range R>
auto min(const communicator& ranks, const R& r) {
    return mpi::minmax(ranks, r).min;
}

template <range R>
auto max(const communicator& ranks, const R& r) {
    return mpi::minmax(ranks, r).max;
}

template <range R>
std::size_t argmin(const communicator& ranks, const R& r) {
    return parts::find_extreme<false>(ranks, r);
}

template <range R>
std::size_t argmax(const communicator& ranks, const R& r) {
    return parts::find_extreme<true>(ranks, r);
}
/// @}

/// Folds `init`, as rank 0 gives it, and the parts in rank order. `op` must be associative. It waits.
template <range R, storable Init, class Op = std::plus<>>
auto reduce(const communicator& ranks, const R& r, const Init& init, const Op& op = {}) {
    using T = detail::common_t<element_t<const R>, Init>;
    const auto all = parts::collect(ranks, r, [&](const R& own) { return parts::fold<T>(own, op); });
    // The first rank's result goes to all, since their devices may round differently.
    return ranks
        .gather([&] {
            return parts::found<T>{1, ranks.rank() == 0 ? metakern::reduce(parts::values_of<T>(ranks, all),
                                                                           static_cast<T>(init), op)
                                                        : T{}};
        })[0]
        .value;
}

/// @{ As its namesake in metakern, carried on from the parts of the earlier ranks. `out` is this rank's part
/// of the result.
template <range In, range Out, class Op = std::plus<>>
void inclusive_scan(const communicator& ranks, const In& in, Out&& out, const Op& op = {}) {
    auto&& to = detail::as_output(out);
    parts::scan<detail::common_t<element_t<const In>, element_t<Out>>, true>(ranks, in, to, nullptr, op);
}

template <range In, range Out, storable Init, class Op = std::plus<>>
void exclusive_scan(const communicator& ranks, const In& in, Out&& out, const Init& init, const Op& op = {}) {
    using T = detail::common_t<detail::common_t<element_t<const In>, Init>, element_t<Out>>;
    auto&& to = detail::as_output(out);
    const T first = static_cast<T>(init);
    parts::scan<T, false>(ranks, in, to, &first, op);
}
/// @}

/// Reverses the whole range. Each rank keeps its number of elements, which travel through the host.
template <range R>
void reverse(const communicator& ranks, R&& r) {
    using T = element_t<R>;
    const auto elements_in = [](std::vector<std::byte>& bytes) {
        return std::span(reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T));
    };
    std::vector<std::byte> bytes;
    const std::vector<std::size_t> counts = ranks.gather([&] {
        bytes.resize(detail::as_range(r).size() * sizeof(T));
        metakern::reverse_copy(r, elements_in(bytes));
        return bytes.size() / sizeof(T);
    });
    bytes = ranks.reverse_parts(std::move(bytes), counts, sizeof(T));
    ranks.together([&] { metakern::copy(elements_in(bytes), r); });
}

} // namespace metakern::mpi
