// The headline races: metakern's algorithms on flat arrays, beside each peer's.

#include "flat.hpp"

#include <metakern/interop/opencl.hpp>
#include <metakern/metakern.hpp>

#include <memory>

namespace bench {
namespace {

namespace mk = metakern;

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

    void run() {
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
            case job::maths:
                mk::transform(a_, out_, [](auto x) { return mk::exp(-x) * mk::log(x + 1) + mk::sqrt(x); });
                break;
            case job::fill: mk::fill(out_, T(w_.threshold)); break;
            case job::copy: mk::copy(a_, out_); break;
            case job::reverse: mk::reverse(out_); break;
            case job::scan: mk::inclusive_scan(a_, out_); break;
            case job::copy_if: kept_ = mk::copy_if(a_, out_, below); return;
            case job::sort: mk::sort(out_); break;
            case job::sort_by_key: mk::sort_by_key(out_, spare_); break;
            case job::sort_with_comparator: mk::sort(out_, [](auto x, auto y) { return x > y; }); break;
        }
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
    [[nodiscard]] mk::vector_view<T> upload(const void* data) const {
        if (data == nullptr)
            return {};
        return mk::vector<T>(std::span(static_cast<const T*>(data), w_.offset + w_.size))
            .slice(w_.offset, w_.size);
    }

    workload w_;
    mk::vector_view<T> a_, b_, out_, spare_;
    double number_ = 0;
    std::size_t kept_ = 0;
};

/// Arrays read or written.
double passes_over_memory(job what) {
    if (what == job::add)
        return 3;
    if (what == job::sort_by_key)
        return 4;
    return what == job::copy_if ? 1.5 : what == job::fill || (what < job::add && what != job::dot) ? 1 : 2;
}

void add_case(const flat_case& c) {
    add_race(name_of(c), [c] {
        const workload w = make_workload(c);
        return flat_race(w, {range_contestant(w)});
    });
}

} // namespace

contestant range_contestant(const workload& w) {
    return with_type(w.of, [&]<class T>(T /*sample*/) {
        const auto r = std::make_shared<runner<T>>(w);
        return contestant{"metakern", [r] { r->run(); }, [r] { return r->result(); }, [r] { r->reset(); }};
    });
}

race flat_race(const workload& w, std::vector<contestant> ours) {
    std::vector<std::optional<contestant>> peers;
#ifdef HAVE_BOOST_COMPUTE
    peers.push_back(boost_compute_peer(w, mk::native_queue(mk::default_queue())));
#endif
#ifdef HAVE_PARALLEL_STL
    peers.push_back(on_gpu() ? std::nullopt : parallel_stl_peer(w));
#endif
#ifdef HAVE_CUDA
    peers.push_back(on_gpu() ? cuda_peer(w) : std::nullopt);
#endif
    for (std::optional<contestant>& peer : peers) {
        if (peer)
            ours.push_back(std::move(*peer));
    }
    const double traffic = passes_over_memory(w.what) * double(w.size) *
                           with_type(w.of, [](auto x) { return double(sizeof x); });
    return {std::move(ours), [w](const bytes& result) { return is_right(w, result); }, traffic,
            w.what >= job::sort};
}

void add_flat_races() {
    const std::vector<unsigned> large = on_gpu() ? std::vector{28U} : std::vector{24U, 26U};
    const auto add_sizes = [](job what, element of, const std::vector<unsigned>& powers,
                              pattern input = pattern::random) {
        for (const unsigned power : powers)
            add_case({what, of, std::size_t{1} << power, 0, input});
    };
    add_sizes(job::sum, element::float32, on_gpu() ? std::vector{10U, 16U, 20U, 24U} : std::vector{10U, 20U});
    add_sizes(job::add, element::float32, {10, 20});
    for (const job what : {job::sum, job::abs_sum, job::sqr_sum, job::add, job::reverse})
        add_sizes(what, element::float32, large);
    add_sizes(job::maths, element::float32, {large[0]});
    for (const pattern input : {pattern::random, pattern::sorted, pattern::few_values}) {
        const std::vector<unsigned> sizes = !on_gpu()                  ? std::vector{24U}
                                            : input == pattern::random ? std::vector{10U, 16U, 20U, 24U, 28U}
                                                                       : large;
        for (const job what :
             {job::scan, job::copy_if, job::sort, job::sort_by_key, job::sort_with_comparator}) {
            add_sizes(what, element::uint32, sizes, input);
            if (what == job::scan || what == job::sort)
                add_sizes(what, element::float32, sizes, input);
        }
    }
}

} // namespace bench
