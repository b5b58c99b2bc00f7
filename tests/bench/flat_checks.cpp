// The right answers of the races on flat arrays.

#include "flat.hpp"

#include <cmath>

namespace bench {
namespace {

template <class T>
std::uint64_t hash_of(const T& x) {
    std::array<std::uint64_t, 2> bits{};
    std::memcpy(bits.data(), &x, sizeof x);
    return noise(bits[0] + noise(bits[1]));
}

template <class T>
class checker {
public:
    checker(const workload& w, const bytes& result)
        : w_(w), n_(w.size), a_(w.start<T>(w.a)), b_(w.start<T>(w.b)),
          out_(reinterpret_cast<const T*>(result.data() + sizeof given_)),
          places_(reinterpret_cast<const std::uint32_t*>(out_)) {
        std::memcpy(&given_, result.data(), sizeof given_);
    }

    [[nodiscard]] bool is_right() const {
        const auto* indices = w_.start<std::uint32_t>(w_.indices);
        const auto low = [&](auto i) { return a_[i] < threshold<T>(); };
        const auto high = [&](auto i) { return !low(i); };
        switch (w_.what) {
            case job::reduce:
                return given_ == numbers_of(fold(
                                     n_, neutral<T>(), [&](auto i) { return a_[i]; }, combine{}));
            case job::count_if: return given_[0] == double(count_indices(n_, low));
            case job::transform: return gives([&](auto i) { return stretch{}(a_[i]); });
            case job::fill: return gives([](auto /*i*/) { return threshold<T>(); });
            case job::copy: return gives([&](auto i) { return a_[i]; });
            case job::reverse:
            case job::reverse_copy: return gives([&](auto i) { return a_[n_ - 1 - i]; });
            case job::gather: return gives([&](auto i) { return a_[indices[i]]; });
            case job::scatter: return all_indices(n_, [&](auto i) { return out_[indices[i]] == a_[i]; });
            case job::scan:
            case job::exclusive_scan: return is_scan(w_.what == job::scan);
            case job::copy_if: return counts(low) && selects(low, out_);
            case job::remove_if: return counts(high) && selects(high, out_);
            case job::partition:
                return counts(low) && selects(low, out_) && selects(high, out_ + std::size_t(given_[0]));
            case job::merge:
            case job::sort: return is_sorted(std::less<>{});
            case job::sort_with_comparator: return is_sorted(after{});
            default:
                if constexpr (is_record<T>)
                    return false;
                else
                    return w_.leaves(output::numbers) ? is_right_number() : is_right_array();
        }
    }

private:
    using real = long double;
    static constexpr bool single = std::is_same_v<T, float>;

    [[nodiscard]] bool is_right_number() const {
        const auto ends = [&] {
            return fold(n_, extremes<T>::of(*a_), [&](auto i) { return extremes<T>::of(a_[i]); });
        };
        const auto is_first = [&](T x) {
            const auto at = std::size_t(given_[0]);
            return at < n_ && a_[at] == x && all_indices(at, [&](auto i) { return a_[i] != x; });
        };
        switch (w_.what) {
            case job::min: return given_[0] == double(ends().min);
            case job::minmax: return given_ == numbers_of(ends());
            case job::argmin: return is_first(ends().min);
            case job::argmax: return is_first(ends().max);
            // The inputs of the searches are made to give these.
            case job::any_of: return given_[0] == 0;
            case job::find_if: return given_[0] == double(n_ - 1);
            case job::equal:
            case job::is_sorted: return given_[0] == 1;
            default: return is_right_sum();
        }
    }

    [[nodiscard]] bool is_right_sum() const {
        using exact = std::conditional_t<std::is_integral_v<T>, std::int64_t, real>;
        const auto [sum, abs_sum, sqr_sum] = fold(n_, three_sums<exact>{}, [&](auto i) {
            return three_sums<exact>::of(b_ == nullptr ? exact(a_[i]) : exact(a_[i]) * b_[i]);
        });
        const auto near = [](real x, real right, real scale) {
            return std::abs(x - right) <= scale * (single ? 1e-6 : 1e-14);
        };
        const real mean = real(sum) / n_;
        switch (w_.what) {
            case job::abs_sum: return near(given_[0], abs_sum, abs_sum);
            case job::sqr_sum: return near(given_[0], sqr_sum, sqr_sum);
            case job::sums:
                return near(given_[0], sum, abs_sum) && near(given_[1], abs_sum, abs_sum) &&
                       near(given_[2], sqr_sum, sqr_sum);
            case job::mean: return near(given_[0], mean, real(abs_sum) / n_);
            case job::variance:
                return near(given_[0], real(sqr_sum) / n_ - mean * mean, 100 * real(sqr_sum) / n_);
            default: return near(given_[0], sum, abs_sum);
        }
    }

    [[nodiscard]] bool is_right_array() const {
        switch (w_.what) {
            case job::add: return gives([&](auto i) { return T(a_[i] + b_[i]); });
            case job::iota: return gives([](auto i) { return T(i); });
            case job::adjacent_difference:
                return gives([&](auto i) { return i == 0 ? a_[0] : T(a_[i] - a_[i - 1]); });
            case job::maths:
                return all_indices(n_, [&](auto i) {
                    const auto x = double(a_[i]);
                    return i % 61 != 0 ||
                           std::abs(double(out_[i]) - (std::exp(-x) * std::log(x + 1) + std::sqrt(x))) < 1e-5;
                });
            case job::unique: return counts(starts_run()) && selects(starts_run(), out_);
            case job::reduce_by_key:
                return counts(starts_run()) && selects(starts_run(), out_) && sums_runs();
            case job::histogram: // weighs each bin by its hash
                return fold(n_, std::uint64_t{0}, [&](auto i) { return noise(std::uint64_t(a_[i])); }) ==
                       fold(bins, std::uint64_t{0}, [&](auto k) { return noise(k) * places_[k]; });
            case job::lower_bound:
                return all_indices(n_, [&](auto i) {
                    const std::size_t at = places_[i];
                    return at <= n_ && (at == 0 || a_[at - 1] < b_[i]) && (at == n_ || a_[at] >= b_[i]);
                });
            case job::argsort:
                return all_indices(n_, [&](auto i) { return places_[i] < n_; }) &&
                       all_indices(n_ - 1, [&](auto i) {
                           return std::pair(a_[places_[i]], places_[i]) <
                                  std::pair(a_[places_[i + 1]], places_[i + 1]);
                       });
            case job::sort_by_key: return is_sorted(std::less<>{});
            default: return false;
        }
    }

    template <class F>
    [[nodiscard]] bool gives(const F& value) const {
        return all_indices(n_, [&](auto i) { return out_[i] == value(i); });
    }

    template <class Keeps>
    [[nodiscard]] bool counts(const Keeps& keeps) const {
        return given_[0] == double(count_indices(n_, keeps));
    }

    template <class Keeps>
    bool selects(const Keeps& keeps, const T* out) const {
        return all_prefixes(n_, std::size_t{0}, keeps,
                            [&](auto i, auto rank) { return !keeps(i) || out[rank] == a_[i]; });
    }

    [[nodiscard]] auto starts_run() const {
        return [a = a_](std::size_t i) { return i == 0 || a[i] != a[i - 1]; };
    }

    [[nodiscard]] bool sums_runs() const {
        const T* totals = out_ + std::size_t(given_[0]);
        return all_prefixes(n_, std::size_t{0}, starts_run(), [&](auto i, auto rank) {
            if (!starts_run()(i))
                return true;
            T total{};
            for (std::size_t j = i; j < n_ && a_[j] == a_[i]; ++j)
                total = T(total + b_[j]);
            return std::abs(double(totals[rank]) - double(total)) < (single ? 1e-4 : 1e-12);
        });
    }

    [[nodiscard]] bool is_scan(bool inclusive) const {
        if constexpr (is_record<T>) {
            return all_prefixes(
                n_, neutral<T>(), [&](auto i) { return a_[i]; },
                [&](auto i, const T& before) { return out_[i] == before + a_[i]; });
        } else {
            using S = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
            return all_prefixes(
                n_, S{}, [&](auto i) { return S(a_[i]); },
                [&](auto i, S before) {
                    const S right = before + S(inclusive ? a_[i] : threshold<T>());
                    if constexpr (std::is_integral_v<T>)
                        return out_[i] == T(right);
                    else // the elements are about 1 in size
                        return std::abs(out_[i] - right) <= (single ? 1e-4 : 1e-10) * double(i + 1);
                });
        }
    }

    /// In order, with the same elements and values. A few are followed to their stable places.
    template <class Less>
    [[nodiscard]] bool is_sorted(const Less& less) const {
        const T* values = b_ == nullptr ? a_ : b_;
        const T* moved = b_ == nullptr ? out_ : out_ + n_;
        for (std::uint64_t probe = 0; probe < 4; ++probe) {
            const std::size_t from = noise(probe) % n_;
            const std::size_t place = count_indices(
                n_, [&](auto i) { return i < from ? !less(a_[from], a_[i]) : less(a_[i], a_[from]); });
            if (moved[place] != values[from])
                return false;
        }
        const auto fingerprint = [&](const T* x, const T* y) {
            return fold(n_, std::uint64_t{0},
                        [&](auto i) { return noise(hash_of(x[i]) + 2 * hash_of(y[i])); });
        };
        return all_indices(n_ - 1, [&](auto i) { return !less(out_[i + 1], out_[i]); }) &&
               fingerprint(a_, values) == fingerprint(out_, moved);
    }

    workload w_;
    std::size_t n_;
    numbers given_{};
    const T *a_, *b_, *out_;
    const std::uint32_t* places_;
};

} // namespace

bool is_right(const workload& w, const bytes& result) {
    return with_type(w.of, [&]<class T>(T /*sample*/) { return checker<T>(w, result).is_right(); });
}

} // namespace bench
