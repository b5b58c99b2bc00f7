#include "workload.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/functional.hpp>
#include <boost/compute/functional/detail/unpack.hpp>
#include <boost/compute/iterator.hpp>
#include <boost/compute/lambda.hpp>

#include <memory>

namespace bench {
namespace {

namespace compute = boost::compute;

template <class T>
class runner {
public:
    runner(const workload& w, compute::command_queue on)
        : w_(w), queue_(std::move(on)), a_(upload(w.a)), b_(upload(w.b)),
          out_(w.offset + w.size, queue_.get_context()), spare_(out_.size(), queue_.get_context()) {}

    void reset() {
        compute::copy(a_.begin(), a_.end(), out_.begin(), queue_);
        if (w_.what == job::sort_by_key)
            compute::copy(b_.begin(), b_.end(), spare_.begin(), queue_);
        queue_.finish();
    }

    void run() {
        using compute::lambda::_1;
        const auto offset = std::ptrdiff_t(w_.offset);
        const auto a = a_.begin() + offset;
        const auto out = out_.begin() + offset;
        const T threshold = T(w_.threshold);
        switch (w_.what) {
            case job::sum:
                if constexpr (std::is_floating_point_v<T>) {
                    T total{};
                    compute::reduce(a, a_.end(), &total, queue_);
                    number_ = total;
                } else {
                    add_terms("x");
                }
                return;
            case job::abs_sum: return add_terms(std::is_floating_point_v<T> ? "fabs(x)" : "abs(x)");
            case job::sqr_sum: return add_terms("x * x");
            case job::dot: {
                const auto product = compute::make_function_from_source<wide_t<T>(T, T)>(
                    "product", "WIDE product(WIDE x, WIDE y) { return x * y; }");
                const auto pairs = compute::make_zip_iterator(boost::make_tuple(a, b_.begin() + offset));
                return add_up(
                    compute::make_transform_iterator(pairs, compute::detail::unpack(widened(product))));
            }
            case job::min: {
                T least{};
                compute::reduce(a, a_.end(), &least, compute::min<T>(), queue_);
                number_ = double(least);
                return;
            }
            case job::argmin: number_ = double(compute::min_element(a, a_.end(), queue_) - a); return;
            case job::count_if:
                number_ = double(compute::count_if(a, a_.end(), _1 < threshold, queue_));
                return;
            case job::add:
                compute::transform(a, a_.end(), b_.begin() + offset, out, compute::plus<T>(), queue_);
                break;
            case job::maths: {
                auto f = compute::make_function_from_source<T(T)>(
                    "f", "WIDE f(WIDE x) { return exp(-x) * log(x + 1) + sqrt(x); }");
                compute::transform(a, a_.end(), out, widened(f), queue_);
                break;
            }
            case job::fill: compute::fill(out, out_.end(), threshold, queue_); break;
            case job::copy: compute::copy(a, a_.end(), out, queue_); break;
            case job::reverse: compute::reverse(out, out_.end(), queue_); break;
            case job::scan: compute::inclusive_scan(a, a_.end(), out, queue_); break;
            case job::copy_if:
                kept_ = std::size_t(compute::copy_if(a, a_.end(), out, _1 < threshold, queue_) - out);
                break;
            case job::sort: compute::sort(out, out_.end(), queue_); break;
            case job::sort_by_key:
                compute::stable_sort_by_key(out, out_.end(), spare_.begin() + offset, queue_);
                break;
            case job::sort_with_comparator: {
                const auto greater = compute::make_function_from_source<bool(T, T)>(
                    "after", "bool after(WIDE x, WIDE y) { return x > y; }");
                compute::stable_sort(out, out_.end(), widened(greater), queue_);
                break;
            }
        }
        queue_.finish();
    }

    bytes result() {
        if (w_.what < job::add)
            return as_bytes(&number_, 1);
        std::vector<T> host(w_.what == job::copy_if ? kept_ : w_.size);
        compute::copy_n((w_.what == job::sort_by_key ? spare_ : out_).begin() + std::ptrdiff_t(w_.offset),
                        host.size(), host.begin(), queue_);
        return as_bytes(host.data(), host.size());
    }

private:
    compute::vector<T> upload(const void* data) {
        const auto* first = static_cast<const T*>(data);
        return data == nullptr ? compute::vector<T>(1, queue_.get_context())
                               : compute::vector<T>(first, first + w_.offset + w_.size, queue_);
    }

    template <class Function>
    static Function widened(Function f) {
        f.define("WIDE", compute::type_name<wide_t<T>>());
        return f;
    }

    void add_terms(const char* term) {
        const auto f = compute::make_function_from_source<wide_t<T>(T)>(
            "term", std::string("WIDE term(WIDE x) { return ") + term + "; }");
        add_up(compute::make_transform_iterator(a_.begin() + std::ptrdiff_t(w_.offset), widened(f)));
    }

    template <class Iterator>
    void add_up(const Iterator& terms) {
        wide_t<T> total{};
        compute::reduce(terms, terms + std::ptrdiff_t(w_.size), &total, queue_);
        number_ = double(total);
    }

    workload w_;
    compute::command_queue queue_;
    compute::vector<T> a_, b_, out_, spare_;
    double number_ = 0;
    std::size_t kept_ = 0;
};

} // namespace

std::optional<contestant> boost_compute_peer(const workload& w, void* opencl_queue) {
    return with_type(w.of, [&]<class T>(T /*sample*/) {
        const auto r = std::make_shared<runner<T>>(
            w, compute::command_queue(static_cast<cl_command_queue>(opencl_queue)));
        return contestant{"Boost.Compute", [r] { r->run(); }, [r] { return r->result(); },
                          [r] { r->reset(); }};
    });
}

} // namespace bench
