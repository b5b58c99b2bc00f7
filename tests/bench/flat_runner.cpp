// metakern's side of the races on flat arrays.

#include "flat.hpp"

#include <metakern/metakern.hpp>
#include <metakern/struct.hpp>

#include <stdexcept>

METAKERN_STRUCT(bench::record, weight, key, count, tag)

namespace bench {
namespace {

namespace mk = metakern;

constexpr auto maths = [](auto x) { return mk::exp(-x) * mk::log(x + 1) + mk::sqrt(x); };

/// The operations of elements.hpp, as lambdas to trace.
template <class T>
struct traced {
    static constexpr auto key = [](auto x) { return x; };
    static constexpr T limit = threshold<T>();
    static constexpr auto stretch = [](auto x) { return x * 2 + 1; };
    static constexpr auto combine = [](auto x, auto y) { return mk::select(x < y, y, x); };
    static constexpr auto plus_lambda = [](auto x, auto y) { return x + y; };
    static constexpr std::plus<> plus{};
};

template <>
struct traced<record> {
    static constexpr auto key = [](auto x) { return x.key; };
    static constexpr std::int32_t limit = threshold<record>().key;
    static constexpr auto stretch = [](auto x) {
        return mk::make<record>(x.weight * 2 + 1, x.key + 1, x.count, x.tag);
    };
    static constexpr auto combine = [](auto x, auto y) {
        return mk::make<record>(mk::select(x.weight < y.weight, y.weight, x.weight), mk::min(x.key, y.key),
                                mk::cast<std::uint16_t>(x.count + y.count),
                                mk::cast<std::int16_t>(x.tag ^ y.tag));
    };
    static constexpr auto plus_lambda = combine;
    static constexpr auto plus = combine;
};

template <class T>
class runner {
public:
    runner(const workload& w, interface way)
        : w_(w), way_(way), waits_(!w.leaves(output::numbers) && w.what != job::copy_if), a_(upload<T>(w.a)),
          b_(upload<T>(w.b)), out_(allocate<T>(w.out_size())), values_(allocate<T>(w.values_size())),
          indices_(upload<std::uint32_t>(w.indices)), places_(allocate<std::uint32_t>(w.places_size())),
          host_a_(on_host(w.a)), host_b_(on_host(w.b)), host_out_(w.on_host ? w.out_size() : 0) {}

    void reset() {
        if (!w_.has(job_traits::in_place))
            return;
        if (w_.on_host)
            host_out_ = host_a_;
        else
            mk::copy(a_, out_);
        if (w_.leaves(output::pairs))
            mk::copy(b_, values_);
        mk::default_queue().finish();
    }

    void run() {
        if (!on_any_type()) {
            if constexpr (is_record<T>)
                missing();
            else
                on_numbers();
        }
        if (waits_)
            mk::default_queue().finish();
    }

    [[nodiscard]] bytes result() {
        if (w_.on_host)
            return pack_result(w_, numbers_, host_out_.data());
        return pack_result<T>(w_, numbers_, out_, values_,
                              order_.empty() ? places_ : order_.slice(0, w_.size),
                              [](const auto& from, std::size_t count, auto* to) {
                                  mk::copy(from.slice(0, count), std::span(to, count));
                              });
    }

private:
    using ops = traced<T>;

    static auto low() {
        return [limit = ops::limit](auto x) { return ops::key(x) < limit; };
    }
    [[noreturn]] static void missing() {
        throw std::logic_error("the table of jobs offers what the runner lacks");
    }
    void give(const auto& x) { numbers_ = numbers_of(x); }

    /// Runs the jobs that take the struct too, and returns false for the rest.
    bool on_any_type() {
        const auto is = [&](job what, interface way) { return w_.what == what && way_ == way; };
        using enum interface;
        if (way_ == ranges)
            return any_on_ranges();
        if (is(job::reduce, iterators))
            give(mk::reduce(a_.begin(), a_.end(), neutral<T>(), mk::commutative(ops::combine)));
        else if (is(job::transform, iterators))
            mk::transform(a_.begin(), a_.end(), out_.begin(), ops::stretch);
        else if (is(job::fill, iterators))
            mk::fill(out_.begin(), out_.end(), threshold<T>());
        else if (is(job::copy, iterators))
            mk::copy(a_.begin(), a_.end(), out_.begin());
        else if (is(job::reverse, iterators))
            mk::reverse(out_.begin(), out_.end());
        else if (is(job::scan, iterators))
            mk::inclusive_scan(a_.begin(), a_.end(), out_.begin(), ops::plus);
        else if (is(job::copy_if, iterators))
            give(mk::copy_if(a_.begin(), a_.end(), out_.begin(), low()));
        else if (is(job::transform, view))
            mk::copy(mk::map(a_, ops::stretch), out_);
        else if (is(job::reverse_copy, view))
            mk::copy(mk::reversed(a_), out_);
        else if (is(job::gather, view))
            mk::copy(mk::permuted(a_, indices_), out_);
        else if (is(job::scan, lambda))
            mk::inclusive_scan(a_, out_, ops::plus_lambda);
        else if (is(job::reverse, host))
            mk::reverse(host_out_);
        else
            return false;
        return true;
    }

    bool any_on_ranges() {
        switch (w_.what) {
            case job::reduce: give(mk::reduce(a_, neutral<T>(), mk::commutative(ops::combine))); break;
            case job::transform: mk::transform(a_, out_, ops::stretch); break;
            case job::fill: mk::fill(out_, threshold<T>()); break;
            case job::copy: mk::copy(a_, out_); break;
            case job::reverse: mk::reverse(out_); break;
            case job::reverse_copy: mk::reverse_copy(a_, out_); break;
            case job::gather: mk::gather(indices_, a_, out_); break;
            case job::scatter: mk::scatter(a_, indices_, out_); break;
            case job::scan: mk::inclusive_scan(a_, out_, ops::plus); break;
            case job::copy_if: give(mk::copy_if(a_, out_, low())); break;
            case job::remove_if: give(mk::remove_if(out_, low())); break;
            case job::partition: give(mk::partition(out_, low())); break;
            case job::sort_with_comparator:
                mk::sort(out_, [](auto x, auto y) { return ops::key(x) > ops::key(y); });
                break;
            default: return false;
        }
        return true;
    }

    void on_numbers() {
        switch (way_) {
            case interface::ranges: return on_ranges();
            case interface::iterators: return on_iterators();
            case interface::expression: return as_expression();
            case interface::lambda: return with_lambda();
            case interface::view: return through_views();
            case interface::typed_kernel: return typed_add();
            case interface::streamed_kernel: return streamed_add();
            case interface::host: return on_either_side(host_a_, host_b_, host_out_);
        }
    }

    void on_either_side(const auto& a, const auto& b, auto& out) {
        switch (w_.what) {
            case job::sum: return give(mk::sum(a));
            case job::abs_sum: return give(mk::abs_sum(a));
            case job::sqr_sum: return give(mk::sqr_sum(a));
            case job::sums: return give(mk::sums(a));
            case job::dot: return give(mk::dot(a, b));
            case job::mean: return give(mk::mean(a));
            case job::variance: return give(mk::variance(a));
            case job::min: return give(mk::min(a));
            case job::minmax: return give(mk::minmax(a));
            case job::argmin: return give(mk::argmin(a));
            case job::argmax: return give(mk::argmax(a));
            case job::count_if: return give(mk::count_if(a, low()));
            case job::any_of: return give(mk::any_of(a, low()));
            case job::add: return mk::add(a, b, out);
            default: missing();
        }
    }

    void on_ranges() {
        const std::size_t half = w_.size / 2;
        switch (w_.what) {
            case job::find_if: return give(mk::find_if(a_, low()));
            case job::equal: return give(mk::equal(a_, b_));
            case job::is_sorted: return give(mk::is_sorted(a_));
            case job::histogram:
                if constexpr (std::is_integral_v<T>)
                    return mk::histogram(a_, places_);
                else
                    return mk::histogram(a_, places_, T(0), T(bins));
            case job::maths: return mk::transform(a_, out_, maths);
            case job::iota: return mk::iota(out_);
            case job::adjacent_difference: return mk::adjacent_difference(a_, out_);
            case job::exclusive_scan: return mk::exclusive_scan(a_, out_, threshold<T>());
            case job::unique: return give(mk::unique(out_));
            case job::reduce_by_key: return give(mk::reduce_by_key(a_, b_, out_, values_));
            case job::lower_bound: return mk::lower_bound(a_, b_, places_);
            case job::merge: return mk::merge(a_.slice(0, half), a_.slice(half, w_.size - half), out_);
            case job::sort: return mk::sort(out_);
            case job::sort_by_key: return mk::sort_by_key(out_, values_);
            case job::argsort: order_ = mk::argsort<std::uint32_t>(a_); break;
            default: on_either_side(a_, b_, out_);
        }
    }

    void on_iterators() {
        const auto first = a_.begin();
        const auto last = a_.end();
        switch (w_.what) {
            case job::sum: return give(mk::sum(first, last));
            case job::sums: return give(mk::sums(first, last));
            case job::mean: return give(mk::mean(first, last));
            case job::argmax: return give(mk::argmax(first, last));
            case job::find_if: return give(mk::find_if(first, last, low()));
            case job::equal: return give(mk::equal(first, last, b_.begin()));
            case job::is_sorted: return give(mk::is_sorted(first, last));
            case job::add: return mk::add(first, last, b_.begin(), out_.begin());
            case job::sort: return mk::sort(out_.begin(), out_.end());
            default: missing();
        }
    }

    void as_expression() {
        switch (w_.what) {
            case job::abs_sum: return give(mk::sum(mk::abs(a_)));
            case job::count_if: return give(mk::sum(a_ < threshold<T>()));
            case job::any_of: return give(mk::any_of(a_ < threshold<T>()));
            case job::add: out_ = a_ + b_; break;
            case job::maths: out_ = maths(a_); break;
            default: missing();
        }
    }

    void with_lambda() {
        if (w_.what == job::add)
            return mk::transform(a_, b_, out_, ops::plus_lambda);
        give(mk::reduce(a_, std::numeric_limits<T>::max(),
                        [](auto x, auto y) { return mk::select(y < x, y, x); }));
    }

    void through_views() {
        switch (w_.what) {
            case job::sum: return give(mk::sum(mk::reversed(a_)));
            case job::dot: return give(mk::dot(mk::reversed(a_), mk::reversed(b_)));
            case job::minmax: return give(mk::minmax(mk::reversed(a_)));
            case job::iota: return mk::copy(mk::counting<std::uint32_t>(w_.size), out_);
            case job::add:
                return mk::transform(mk::zip(a_, b_), out_,
                                     [](auto both) { return mk::get<0>(both) + mk::get<1>(both); });
            default: missing();
        }
    }

    void typed_add() {
        static const mk::kernel<void(mk::span<const T>, mk::span<const T>, mk::span<T>)> add{
            "typed_add", [](auto a, auto b, auto out) {
                const auto i = mk::global_id();
                out[i] = a[i] + b[i];
            }};
        add(mk::grid(w_.size), a_, b_, out_);
    }

    void streamed_add() {
        mk::meta_kernel k("streamed_add");
        const auto i = k.var<std::uint64_t>("i");
        k << "const ulong i = get_global_id(0);\n" << out_[i] << " = " << a_[i] << " + " << b_[i] << ";\n";
        k.run(mk::grid(w_.size));
    }

    template <class U>
    [[nodiscard]] mk::vector_view<U> allocate(std::size_t count) const {
        return count == 0 || w_.on_host ? mk::vector_view<U>()
                                        : mk::vector<U>(w_.offset + count).slice(w_.offset, count);
    }

    template <class U>
    [[nodiscard]] mk::vector_view<U> upload(const void* data) const {
        if (data == nullptr || w_.on_host)
            return {};
        return mk::vector<U>(std::span(static_cast<const U*>(data), w_.offset + w_.size))
            .slice(w_.offset, w_.size);
    }

    [[nodiscard]] std::vector<T> on_host(const void* data) const {
        return {w_.start<T>(data), w_.start<T>(data) + (data != nullptr && w_.on_host ? w_.size : 0)};
    }

    workload w_;
    interface way_;
    bool waits_;
    mk::vector_view<T> a_, b_, out_, values_;
    mk::vector_view<std::uint32_t> indices_, places_;
    mk::vector<std::uint32_t> order_;
    std::vector<T> host_a_, host_b_, host_out_;
    numbers numbers_{};
};

} // namespace

contestant metakern_contestant(const workload& w, interface way) {
    return contestant_for<runner>("metakern", w, way);
}

} // namespace bench
