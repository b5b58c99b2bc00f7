#include "workload.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm.hpp>
#include <boost/compute/functional.hpp>
#include <boost/compute/functional/detail/unpack.hpp>
#include <boost/compute/iterator.hpp>
#include <boost/compute/types/struct.hpp>

BOOST_COMPUTE_ADAPT_STRUCT(bench::record, record, (weight, key, count, tag))

/// Its scan passes a record to a kernel.
template <>
struct boost::compute::detail::set_kernel_arg<bench::record> {
    void operator()(kernel& k, std::size_t index, const bench::record& x) { k.set_arg(index, sizeof x, &x); }
};

namespace bench {
namespace {

namespace compute = boost::compute;

bool is_cpu(const compute::command_queue& queue) {
    return (queue.get_device().type() & compute::device::cpu) != 0;
}

/// A function of `x`, or of `x` and `y`, that returns `expression`. R names the type of its result.
template <class R, class X, class... Y>
compute::function<R(X, Y...)> function_of(const std::string& name, const std::string& expression) {
    const std::string result = compute::type_name<R>();
    return compute::make_function_from_source<R(X, Y...)>(
        name, result + " " + name + "(" + compute::type_name<X>() + " x" +
                  (std::string() + ... + (std::string(", ") + compute::type_name<Y>() + " y")) +
                  ") { typedef " + result + " R; return " + expression + "; }\n");
}

template <class W>
using four_t = std::conditional_t<std::is_integral_v<W>, compute::long4_,
                                  std::conditional_t<sizeof(W) == 4, compute::float4_, compute::double4_>>;

template <class T>
class runner {
public:
    runner(const workload& w, compute::command_queue on)
        : w_(w), queue_(std::move(on)), n_(std::ptrdiff_t(w.size)),
          // Its scatter adds each offset twice, so it gets aligned arrays.
          offset_(w.what == job::scatter ? 0 : w.offset), a_(upload<T>(w.a)), b_(upload<T>(w.b)),
          out_(allocate<T>(w.out_size())), values_(allocate<T>(w.values_size())),
          keys_(allocate<T>(w.what == job::argsort ? w.size : 0)), indices_(upload<std::uint32_t>(w.indices)),
          places_(allocate<std::uint32_t>(w.places_size())), host_out_(w.on_host ? w.out_size() : 0) {}

    void reset() {
        if (!w_.has(job_traits::in_place))
            return;
        if (w_.on_host)
            std::copy_n(w_.start<T>(w_.a), n_, host_out_.begin());
        else
            compute::copy_n(a_, n_, out_, queue_);
        if (w_.leaves(output::pairs))
            compute::copy_n(b_, n_, values_, queue_);
        queue_.finish();
    }

    void run() {
        if (w_.on_host)
            return run_from_host();
        run_on_device();
        if (!w_.leaves(output::numbers))
            queue_.finish();
    }

    bytes result() {
        if (w_.on_host)
            return pack_result(w_, from_sums(w_, numbers_), host_out_.data());
        return pack_result<T>(w_, from_sums(w_, numbers_), out_, values_, places_,
                              [&](const auto& from, std::size_t count, auto* to) {
                                  queue_.enqueue_read_buffer(from.get_buffer(), offset_ * sizeof *to,
                                                             count * sizeof *to, to);
                              });
    }

private:
    template <class U>
    using iterator = compute::buffer_iterator<U>;
    using W = wide_t<T>;

    /// A CPU works on the host's memory in place, as mapped_view does. A GPU copies, to buffers that it
    /// keeps.
    void run_from_host() {
        const std::size_t length = w_.size * sizeof(T);
        const bool shared = is_cpu(queue_);
        std::vector<compute::buffer> borrowed;
        const auto lend = [&](iterator<T>& array, const void* host, bool read) {
            if (host != nullptr && shared)
                array = {borrowed.emplace_back(queue_.get_context(), length, compute::buffer::use_host_ptr,
                                               const_cast<void*>(host)),
                         0};
            else if (host != nullptr && read)
                queue_.enqueue_write_buffer(array.get_buffer(), 0, length, host);
        };
        const bool in_place = w_.has(job_traits::in_place);
        lend(a_, w_.a, !in_place);
        lend(b_, w_.b, true);
        lend(out_, host_out_.data(), in_place);
        run_on_device();
        if (host_out_.empty())
            return;
        const compute::buffer& out = out_.get_buffer();
        if (shared)
            queue_.enqueue_unmap_buffer(out, queue_.enqueue_map_buffer(out, CL_MAP_READ, 0, length)).wait();
        else
            queue_.enqueue_read_buffer(out, 0, length, host_out_.data());
    }

    void run_on_device() {
        const auto end = a_ + n_;
        const auto out_end = out_ + n_;
        switch (w_.what) {
            case job::reduce: return give(reduce(a_, combine_));
            case job::transform: compute::transform(a_, end, out_, stretch_, queue_); break;
            case job::fill:
                if constexpr (is_record<T>) // its fill cannot print a struct
                    compute::transform(counter(0), counter(n_), out_,
                                       function_of<T, std::uint32_t>("constant_record", "(R){1, 1, 1, 1}"),
                                       queue_);
                else
                    compute::fill(out_, out_end, threshold<T>(), queue_);
                break;
            case job::copy: compute::copy(a_, end, out_, queue_); break;
            case job::reverse: return compute::reverse(out_, out_end, queue_);
            case job::reverse_copy: compute::reverse_copy(a_, end, out_, queue_); break;
            case job::gather: return compute::gather(indices_, indices_ + n_, a_, out_, queue_);
            case job::scatter: return compute::scatter(a_, end, indices_, out_, queue_);
            case job::scan:
                if constexpr (is_record<T>) // inclusive_scan makes a T of 0, which only its GPU path needs
                    compute::detail::scan_on_cpu(a_, end, out_, false, T{}, combine_, queue_);
                else
                    compute::inclusive_scan(a_, end, out_, queue_);
                break;
            case job::copy_if: return give(compute::copy_if(a_, end, out_, low_, queue_) - out_);
            case job::remove_if: return give(compute::remove_if(out_, out_end, low_, queue_) - out_);
            case job::partition: return give(compute::stable_partition(out_, out_end, low_, queue_) - out_);
            case job::sort_with_comparator: return compute::stable_sort(out_, out_end, after_, queue_);
            default:
                if constexpr (!is_record<T>)
                    w_.leaves(output::numbers) ? summarise(end) : arrange(end, out_end);
        }
    }

    void summarise(const iterator<T>& end) {
        const std::string magnitude = std::is_integral_v<T> ? "abs(x)" : "fabs(x)";
        const auto add_terms = [&](const std::string& term) {
            give(reduce(compute::make_transform_iterator(a_, function_of<W, T>("term", term)),
                        compute::plus<W>()));
        };
        switch (w_.what) {
            case job::sum:
            case job::mean:
                if constexpr (std::is_integral_v<T>)
                    return add_terms("x");
                else
                    return give(reduce(a_, compute::plus<T>()));
            case job::abs_sum: return add_terms(magnitude);
            case job::sqr_sum: return add_terms("(R)x * x");
            case job::sums:
            case job::variance: {
                const auto terms = function_of<four_t<W>, T>("terms", "(R)(x, " + magnitude + ", x * x, 0)");
                const auto s =
                    reduce(compute::make_transform_iterator(a_, terms), compute::plus<four_t<W>>());
                return give(three_sums<W>{s[0], s[1], s[2]});
            }
            case job::dot: {
                const auto pairs = compute::make_zip_iterator(boost::make_tuple(a_, b_));
                const auto product = compute::detail::unpack(function_of<W, T, T>("product", "(R)x * y"));
                return give(reduce(compute::make_transform_iterator(pairs, product), compute::plus<W>()));
            }
            case job::min: return give(reduce(a_, compute::min<T>()));
            case job::minmax: {
                const auto [least, most] = compute::minmax_element(a_, end, queue_);
                return give(extremes<T>{least.read(queue_), most.read(queue_)});
            }
            case job::argmin: return give(compute::min_element(a_, end, queue_) - a_);
            case job::argmax: return give(compute::max_element(a_, end, queue_) - a_);
            case job::count_if: return give(compute::count_if(a_, end, low_, queue_));
            case job::any_of: return give(compute::any_of(a_, end, low_, queue_));
            case job::find_if: return give(compute::find_if(a_, end, low_, queue_) - a_);
            case job::equal: return give(compute::equal(a_, end, b_, queue_));
            case job::is_sorted: return give(compute::is_sorted(a_, end, queue_));
            default: break;
        }
    }

    void arrange(const iterator<T>& end, const iterator<T>& out_end) {
        const auto middle = a_ + n_ / 2;
        switch (w_.what) {
            case job::add: compute::transform(a_, end, b_, out_, compute::plus<T>(), queue_); break;
            case job::maths:
                compute::transform(a_, end, out_,
                                   function_of<T, T>("maths", "exp(-x) * log(x + 1) + sqrt(x)"), queue_);
                break;
            // This is its iota, but for a count that would have to fit in a T.
            case job::iota: compute::copy(counter(0), counter(n_), out_, queue_); break;
            case job::adjacent_difference: compute::adjacent_difference(a_, end, out_, queue_); break;
            case job::exclusive_scan: compute::exclusive_scan(a_, end, out_, threshold<T>(), queue_); break;
            case job::unique: return give(compute::unique(out_, out_end, queue_) - out_);
            case job::reduce_by_key:
                return give(compute::reduce_by_key(a_, end, b_, out_, values_, queue_).first - out_);
            case job::merge: compute::merge(a_, middle, middle, end, out_, queue_); break;
            case job::sort: return compute::sort(out_, out_end, queue_);
            case job::sort_by_key: return compute::stable_sort_by_key(out_, out_end, values_, queue_);
            case job::argsort:
                compute::copy(a_, end, keys_, queue_);
                compute::iota(places_, places_ + n_, 0U, queue_);
                return compute::stable_sort_by_key(keys_, keys_ + n_, places_, queue_);
            default: break;
        }
    }

    void give(const auto& x) { numbers_ = numbers_of(x); }
    static auto counter(std::ptrdiff_t i) { return compute::make_counting_iterator(std::uint32_t(i)); }

    template <class Iterator, class Op>
    auto reduce(const Iterator& first, const Op& op) {
        typename Iterator::value_type total{};
        compute::reduce(first, first + n_, &total, op, queue_);
        return total;
    }

    template <class U>
    iterator<U> allocate(std::size_t count) {
        return {buffers_.emplace_back(queue_.get_context(), (offset_ + count + 1) * sizeof(U)), offset_};
    }

    template <class U>
    iterator<U> upload(const void* data) {
        iterator<U> array = allocate<U>(data == nullptr ? 0 : w_.size);
        if (data != nullptr)
            queue_.enqueue_write_buffer(array.get_buffer(), offset_ * sizeof(U), w_.size * sizeof(U),
                                        w_.start<U>(data));
        return array;
    }

    workload w_;
    compute::command_queue queue_;
    std::ptrdiff_t n_;
    std::size_t offset_;
    std::vector<compute::buffer> buffers_; // an iterator does not own its buffer
    iterator<T> a_, b_, out_, values_, keys_;
    iterator<std::uint32_t> indices_, places_;
    std::vector<T> host_out_;
    numbers numbers_{};

    // The operations of elements.hpp.
    compute::function<bool(T)> low_ = function_of<bool, T>(
        "low", is_record<T> ? "x.key < 1" : "x < " + std::to_string(int(numbers_of(threshold<T>())[0])));
    compute::function<bool(T, T)> after_ =
        function_of<bool, T, T>("after", is_record<T> ? "x.key > y.key" : "x > y");
    compute::function<T(T)> stretch_ = function_of<T, T>(
        "stretch", is_record<T> ? "(R){x.weight * 2 + 1, x.key + 1, x.count, x.tag}" : "x * 2 + 1");
    compute::function<T(T, T)> combine_ = function_of<T, T, T>(
        "combine", is_record<T>
                       ? "(R){max(x.weight, y.weight), min(x.key, y.key), x.count + y.count, x.tag ^ y.tag}"
                       : "x < y ? y : x");
};

} // namespace

std::optional<contestant> boost_compute_peer(const workload& w, void* opencl_queue) {
    const compute::command_queue queue(static_cast<cl_command_queue>(opencl_queue));
    // Its lower_bound seeks one value in a call, and its scan on a GPU takes only numbers.
    if (w.what == job::histogram || w.what == job::lower_bound ||
        (w.what == job::scan && w.of == element::record && !is_cpu(queue)))
        return std::nullopt;
    return contestant_for<runner>("Boost.Compute", w, queue);
}

} // namespace bench
