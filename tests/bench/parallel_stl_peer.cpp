#include "workload.hpp"

#include <algorithm>
#include <cmath>
#include <execution>
#include <memory>
#include <numeric>

namespace bench {
namespace {

template <class T>
class runner {
public:
    explicit runner(const workload& w)
        : w_(w), a_(static_cast<const T*>(w.a) + w.offset),
          b_(w.b == nullptr ? nullptr : static_cast<const T*>(w.b) + w.offset), out_(w.size) {}

    void reset() { std::copy_n(a_, w_.size, out_.begin()); }

    void run() {
        const auto policy = std::execution::par_unseq;
        const T* end = a_ + w_.size;
        const auto below = [threshold = T(w_.threshold)](T x) { return x < threshold; };
        const auto add_up = [&](const auto& term) {
            number_ = double(std::transform_reduce(policy, a_, end, wide_t<T>{}, std::plus<>{},
                                                   [&](T x) { return term(wide_t<T>(x)); }));
        };
        switch (w_.what) {
            case job::sum: return add_up([](auto x) { return x; });
            case job::abs_sum: return add_up([](auto x) { return std::abs(x); });
            case job::sqr_sum: return add_up([](auto x) { return x * x; });
            case job::dot:
                number_ = double(std::transform_reduce(policy, a_, end, b_, wide_t<T>{}, std::plus<>{},
                                                       [](T x, T y) { return wide_t<T>(x) * y; }));
                break;
            case job::min:
                number_ = double(std::reduce(policy, a_, end, *a_, [](T x, T y) { return std::min(x, y); }));
                break;
            case job::argmin: number_ = double(std::min_element(policy, a_, end) - a_); break;
            case job::count_if: number_ = double(std::count_if(policy, a_, end, below)); break;
            case job::add: std::transform(policy, a_, end, b_, out_.begin(), std::plus<T>{}); break;
            case job::maths:
                std::transform(policy, a_, end, out_.begin(),
                               [](T x) { return T(std::exp(-x) * std::log(x + 1) + std::sqrt(x)); });
                break;
            case job::fill: std::fill(policy, out_.begin(), out_.end(), T(w_.threshold)); break;
            case job::copy: std::copy(policy, a_, end, out_.begin()); break;
            case job::reverse: std::reverse(policy, out_.begin(), out_.end()); break;
            case job::scan: std::inclusive_scan(policy, a_, end, out_.begin(), std::plus<T>{}); break;
            case job::copy_if:
                kept_ = std::size_t(std::copy_if(policy, a_, end, out_.begin(), below) - out_.begin());
                break;
            case job::sort: std::sort(policy, out_.begin(), out_.end()); break;
            case job::sort_with_comparator:
                std::stable_sort(policy, out_.begin(), out_.end(), std::greater<>{});
                break;
            case job::sort_by_key: {
                pairs_.resize(w_.size);
                std::transform(policy, a_, end, b_, pairs_.begin(),
                               [](T key, T value) { return std::pair(key, value); });
                std::stable_sort(policy, pairs_.begin(), pairs_.end(),
                                 [](const auto& x, const auto& y) { return x.first < y.first; });
                std::transform(policy, pairs_.begin(), pairs_.end(), out_.begin(),
                               [](const auto& x) { return x.second; });
            }
        }
    }

    [[nodiscard]] bytes result() const {
        return w_.what < job::add ? as_bytes(&number_, 1)
                                  : as_bytes(out_.data(), w_.what == job::copy_if ? kept_ : w_.size);
    }

private:
    workload w_;
    const T* a_;
    const T* b_;
    std::vector<T> out_;
    std::vector<std::pair<T, T>> pairs_;
    double number_ = 0;
    std::size_t kept_ = 0;
};

} // namespace

std::optional<contestant> parallel_stl_peer(const workload& w) {
    return with_type(w.of, [&]<class T>(T /*sample*/) {
        const auto r = std::make_shared<runner<T>>(w);
        return contestant{"parallel STL", [r] { r->run(); }, [r] { return r->result(); },
                          [r] { r->reset(); }};
    });
}

} // namespace bench
