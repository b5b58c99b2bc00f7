// metakern's side of the races on flat arrays.

#include "flat.hpp"

#include <metakern/metakern.hpp>

#include <memory>

namespace bench {
namespace {

namespace mk = metakern;

constexpr auto maths = [](auto x) { return mk::exp(-x) * mk::log(x + 1) + mk::sqrt(x); };

template <class T>
class runner {
public:
    explicit runner(const workload& w)
        : w_(w), a_(upload(w.a)), b_(upload(w.b)), out_(upload(w.a)),
          spare_(upload(w.what == job::sort_by_key ? w.b : nullptr)) {}

    void reset() {
        mk::copy(a_, out_);
        if (w_.what == job::sort_by_key)
            mk::copy(b_, spare_);
        mk::default_queue().finish();
    }

    void run(interface way) {
        switch (way) {
            case interface::ranges: on_ranges(); break;
            case interface::iterators: on_iterators(); break;
            case interface::expression: as_expression(); break;
            case interface::lambda: with_lambda(); break;
            case interface::view: through_views(); break;
            case interface::typed_kernel: typed_add_(mk::grid(w_.size), a_, b_, out_); break;
            case interface::streamed_kernel: streamed_add(); break;
        }
        if (w_.what >= job::add && w_.what != job::copy_if)
            mk::default_queue().finish();
    }

    [[nodiscard]] bytes result() const {
        if (w_.what < job::add)
            return as_bytes(&number_, 1);
        const std::size_t count = w_.what == job::copy_if ? kept_ : w_.size;
        bytes host(count * sizeof(T));
        mk::copy((w_.what == job::sort_by_key ? spare_ : out_).slice(0, count),
                 std::span(reinterpret_cast<T*>(host.data()), count));
        return host;
    }

private:
    void on_ranges() {
        const auto below = [threshold = T(w_.threshold)](auto x) { return x < threshold; };
        switch (w_.what) {
            case job::sum: number_ = double(mk::sum(a_)); return;
            case job::abs_sum: number_ = double(mk::abs_sum(a_)); return;
            case job::sqr_sum: number_ = double(mk::sqr_sum(a_)); return;
            case job::dot: number_ = double(mk::dot(a_, b_)); return;
            case job::min: number_ = double(mk::min(a_)); return;
            case job::argmin: number_ = double(mk::argmin(a_)); return;
            case job::count_if: number_ = double(mk::count_if(a_, below)); return;
            case job::add: mk::add(a_, b_, out_); break;
            case job::maths: mk::transform(a_, out_, maths); break;
            case job::fill: mk::fill(out_, T(w_.threshold)); break;
            case job::copy: mk::copy(a_, out_); break;
            case job::reverse: mk::reverse(out_); break;
            case job::scan: mk::inclusive_scan(a_, out_); break;
            case job::copy_if: kept_ = mk::copy_if(a_, out_, below); return;
            case job::sort: mk::sort(out_); break;
            case job::sort_by_key: mk::sort_by_key(out_, spare_); break;
            case job::sort_with_comparator: mk::sort(out_, [](auto x, auto y) { return x > y; }); break;
        }
    }

    void on_iterators() {
        switch (w_.what) {
            case job::sum: number_ = double(mk::sum(a_.begin(), a_.end())); break;
            case job::add: mk::add(a_.begin(), a_.end(), b_.begin(), out_.begin()); break;
            case job::reverse: mk::reverse(out_.begin(), out_.end()); break;
            case job::scan: mk::inclusive_scan(a_.begin(), a_.end(), out_.begin()); break;
            default: mk::sort(out_.begin(), out_.end());
        }
    }

    void as_expression() {
        switch (w_.what) {
            case job::abs_sum: number_ = double(mk::sum(mk::abs(a_))); break;
            case job::count_if: number_ = double(mk::sum(a_ < T(w_.threshold))); break;
            case job::add: out_ = a_ + b_; break;
            default: out_ = maths(a_);
        }
    }

    void with_lambda() {
        const auto plus = [](auto x, auto y) { return x + y; };
        if (w_.what == job::min)
            number_ = double(mk::reduce(a_, std::numeric_limits<T>::max(),
                                        [](auto x, auto y) { return mk::select(y < x, y, x); }));
        else if (w_.what == job::add)
            mk::transform(a_, b_, out_, plus);
        else
            mk::inclusive_scan(a_, out_, plus);
    }

    void through_views() {
        if (w_.what == job::sum)
            number_ = double(mk::sum(mk::reversed(a_)));
        else if (w_.what == job::dot)
            number_ = double(mk::dot(mk::reversed(a_), mk::reversed(b_)));
        else
            mk::transform(mk::zip(a_, b_), out_,
                          [](auto both) { return mk::get<0>(both) + mk::get<1>(both); });
    }

    void streamed_add() {
        mk::meta_kernel k("streamed_add");
        const auto i = k.var<std::uint64_t>("i");
        k << "const ulong i = get_global_id(0);\n" << out_[i] << " = " << a_[i] << " + " << b_[i] << ";\n";
        k.run(mk::grid(w_.size));
    }

    [[nodiscard]] mk::vector_view<T> upload(const void* data) const {
        if (data == nullptr)
            return {};
        return mk::vector<T>(std::span(static_cast<const T*>(data), w_.offset + w_.size))
            .slice(w_.offset, w_.size);
    }

    workload w_;
    mk::vector_view<T> a_, b_, out_, spare_;
    mk::kernel<void(mk::span<const T>, mk::span<const T>, mk::span<T>)> typed_add_{
        "typed_add", [](auto a, auto b, auto out) {
            const auto i = mk::global_id();
            out[i] = a[i] + b[i];
        }};
    double number_ = 0;
    std::size_t kept_ = 0;
};

} // namespace

bool offers(interface way, job what) {
    switch (way) {
        case interface::ranges: return true;
        case interface::iterators:
            return what == job::sum || what == job::add || what == job::reverse || what == job::scan ||
                   what == job::sort;
        case interface::expression:
            return what == job::abs_sum || what == job::count_if || what == job::add || what == job::maths;
        case interface::lambda: return what == job::min || what == job::add || what == job::scan;
        case interface::view: return what == job::sum || what == job::dot || what == job::add;
        default: return what == job::add;
    }
}

contestant metakern_contestant(const workload& w, interface way) {
    return with_type(w.of, [&]<class T>(T /*sample*/) {
        const auto r = std::make_shared<runner<T>>(w);
        return contestant{"metakern", [r, way] { r->run(way); }, [r] { return r->result(); },
                          [r] { r->reset(); }};
    });
}

} // namespace bench
