#include "workload.hpp"

#include <cmath>
#include <execution>

namespace bench {
namespace {

constexpr auto policy = std::execution::par_unseq;

template <class T>
class runner {
public:
    explicit runner(const workload& w)
        : w_(w), a_(w.start<T>(w.a)), end_(a_ + w.size), b_(w.start<T>(w.b)),
          indices_(w.start<std::uint32_t>(w.indices)), out_(w.out_size()), values_(w.values_size()),
          places_(w.places_size()) {}

    void reset() {
        if (w_.has(job_traits::in_place))
            std::copy(a_, end_, out_.begin());
    }

    void run() {
        T* out = out_.data();
        T* out_end = out + out_.size();
        switch (w_.what) {
            case job::reduce: return give(std::reduce(policy, a_, end_, neutral<T>(), combine{}));
            case job::transform: std::transform(policy, a_, end_, out, stretch{}); break;
            case job::fill: return std::fill(policy, out, out_end, threshold<T>());
            case job::copy: std::copy(policy, a_, end_, out); break;
            case job::reverse: return std::reverse(policy, out, out_end);
            case job::reverse_copy: std::reverse_copy(policy, a_, end_, out); break;
            case job::gather:
                std::transform(policy, indices_, indices_ + w_.size, out, [a = a_](auto i) { return a[i]; });
                break;
            case job::scatter:
                return std::for_each(policy, a_, end_,
                                     [out, a = a_, to = indices_](const T& x) { out[to[&x - a]] = x; });
            case job::scan:
                // The vectorised scan takes T{} for neutral, which a record's is not.
                if constexpr (is_record<T>)
                    std::inclusive_scan(std::execution::par, a_, end_, out, combine{}, neutral<T>());
                else
                    std::inclusive_scan(policy, a_, end_, out, std::plus<T>{});
                break;
            case job::copy_if: return give(std::copy_if(policy, a_, end_, out, low) - out);
            case job::remove_if: return give(std::remove_if(policy, out, out_end, low) - out);
            case job::partition: return give(std::stable_partition(policy, out, out_end, low) - out);
            case job::sort_with_comparator: return std::stable_sort(policy, out, out_end, after{});
            default:
                if constexpr (!is_record<T>)
                    w_.leaves(output::numbers) ? summarise() : arrange(out, out_end);
        }
    }

    [[nodiscard]] bytes result() const {
        return pack_result(w_, from_sums(w_, numbers_), out_.data(), values_.data(), places_.data());
    }

private:
    static constexpr auto low = [](const T& x) { return x < threshold<T>(); };

    void give(const auto& x) { numbers_ = numbers_of(x); }

    void summarise() {
        using W = wide_t<T>;
        const auto add_up = [&](auto zero, const auto& term) {
            give(std::transform_reduce(policy, a_, end_, zero, std::plus<>{}, term));
        };
        switch (w_.what) {
            case job::sum:
            case job::mean: return add_up(W{}, [](W x) { return x; });
            case job::abs_sum: return add_up(W{}, [](W x) { return std::abs(x); });
            case job::sqr_sum: return add_up(W{}, [](W x) { return x * x; });
            case job::sums:
            case job::variance: return add_up(three_sums<W>{}, [](W x) { return three_sums<W>::of(x); });
            case job::minmax: return add_up(extremes<T>::of(*a_), [](T x) { return extremes<T>::of(x); });
            case job::dot:
                return give(std::transform_reduce(policy, a_, end_, b_, W{}, std::plus<>{},
                                                  [](W x, W y) { return x * y; }));
            case job::min:
                return give(std::reduce(policy, a_, end_, *a_, [](T x, T y) { return std::min(x, y); }));
            case job::argmin: return give(std::min_element(policy, a_, end_) - a_);
            case job::argmax: return give(std::max_element(policy, a_, end_) - a_);
            case job::count_if: return give(std::count_if(policy, a_, end_, low));
            case job::any_of: return give(std::any_of(policy, a_, end_, low));
            case job::find_if: return give(std::find_if(policy, a_, end_, low) - a_);
            case job::equal: return give(std::equal(policy, a_, end_, b_));
            case job::is_sorted: return give(std::is_sorted(policy, a_, end_));
            default: break;
        }
    }

    void arrange(T* out, T* out_end) {
        const T* middle = a_ + w_.size / 2;
        switch (w_.what) {
            case job::add: std::transform(policy, a_, end_, b_, out, std::plus<T>{}); break;
            case job::maths:
                std::transform(policy, a_, end_, out,
                               [](T x) { return T(std::exp(-x) * std::log(x + 1) + std::sqrt(x)); });
                break;
            case job::iota: return count_up(out_);
            case job::adjacent_difference: std::adjacent_difference(policy, a_, end_, out); break;
            case job::exclusive_scan: std::exclusive_scan(policy, a_, end_, out, threshold<T>()); break;
            case job::unique: return give(std::unique(policy, out, out_end) - out);
            case job::lower_bound:
                std::transform(policy, b_, b_ + w_.size, places_.begin(),
                               [this](T x) { return std::uint32_t(std::lower_bound(a_, end_, x) - a_); });
                break;
            case job::merge: std::merge(policy, a_, middle, middle, end_, out); break;
            case job::sort: return std::sort(policy, out, out_end);
            case job::sort_by_key: return sort_pairs(b_, values_);
            case job::argsort: count_up(places_); return sort_pairs(places_.data(), places_);
            default: break;
        }
    }

    /// std::iota takes no policy.
    template <class U>
    static void count_up(std::vector<U>& v) {
        std::for_each(policy, v.begin(), v.end(), [first = v.data()](U& x) { x = U(&x - first); });
    }

    template <class U>
    void sort_pairs(const U* values, std::vector<U>& sorted) {
        static std::vector<std::pair<T, U>> pairs; // kept, so that the time holds no allocation
        pairs.resize(w_.size);
        std::transform(policy, a_, end_, values, pairs.begin(), [](T key, U x) { return std::pair(key, x); });
        std::stable_sort(policy, pairs.begin(), pairs.end(),
                         [](const auto& x, const auto& y) { return x.first < y.first; });
        std::transform(policy, pairs.begin(), pairs.end(), sorted.begin(),
                       [](const auto& x) { return x.second; });
        if (!out_.empty())
            std::transform(policy, pairs.begin(), pairs.end(), out_.begin(),
                           [](const auto& x) { return x.first; });
    }

    workload w_;
    const T *a_, *end_, *b_;
    const std::uint32_t* indices_;
    std::vector<T> out_, values_;
    std::vector<std::uint32_t> places_;
    numbers numbers_{};
};

} // namespace

std::optional<contestant> parallel_stl_peer(const workload& w) {
    if (w.what == job::histogram || w.what == job::reduce_by_key)
        return std::nullopt;
    return contestant_for<runner>("parallel STL", w);
}

} // namespace bench
