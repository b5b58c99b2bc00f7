// CUB where it has the job, and Thrust for the rest. Both reuse their scratch memory.

#include "workload.hpp"

#include <cub/cub.cuh>
#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/find.h>
#include <thrust/gather.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/logical.h>
#include <thrust/partition.h>
#include <thrust/reverse.h>
#include <thrust/scatter.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include <list>
#include <stdexcept>

namespace bench {
namespace {

void check(cudaError_t status) {
    if (status != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(status));
}

template <class T, job What>
struct term {
    __host__ __device__ auto operator()(T element) const {
        const wide_t<T> x = element;
        if constexpr (What == job::sums)
            return three_sums<wide_t<T>>::of(x);
        else if constexpr (What == job::minmax)
            return extremes<T>::of(element);
        else
            return What == job::sqr_sum ? x * x : What == job::abs_sum && x < 0 ? -x : x;
    }
};

template <class T>
struct product {
    __host__ __device__ wide_t<T> operator()(const thrust::tuple<T, T>& pair) const {
        return wide_t<T>(thrust::get<0>(pair)) * thrust::get<1>(pair);
    }
};

template <class T>
struct maths {
    __device__ T operator()(T x) const { return exp(-x) * log(x + 1) + sqrt(x); }
};

/// Device memory that is kept until the end, so that only a first run allocates.
class kept_memory {
public:
    using value_type = char;

    char* allocate(std::ptrdiff_t count) {
        auto found = std::find_if(blocks_.begin(), blocks_.end(), [&](const block& b) {
            return !b.lent && b.memory.size() >= std::size_t(count);
        });
        if (found == blocks_.end()) {
            found = blocks_.emplace(found);
            found->memory.resize(std::size_t(count) + 1);
        }
        found->lent = true;
        return found->memory.data().get();
    }
    void deallocate(char* memory, std::size_t /*count*/) {
        for (block& b : blocks_)
            b.lent = b.lent && b.memory.data().get() != memory;
    }

private:
    struct block {
        thrust::device_vector<char> memory;
        bool lent = false;
    };
    std::list<block> blocks_;
};

/// Calls a CUB algorithm with scratch memory.
#define WITH_SCRATCH(algorithm, ...)                                                                         \
    with_scratch([&](void* scratch, std::size_t& size) { return cub::algorithm(scratch, size, __VA_ARGS__); })

template <class T>
class runner {
public:
    explicit runner(const workload& w)
        : w_(w), n_(unsigned(w.size)), in_place_(w.has(job_traits::in_place)),
          waits_(!w.leaves(output::numbers)), a_(upload<T>(w.a)), b_(upload<T>(w.b)),
          out_(allocate<T>(w.what == job::argsort ? w.size : w.out_size())),
          values_(allocate<T>(w.values_size())),
          indices_(w.what == job::argsort ? allocate<std::uint32_t>(w.size)
                                          : upload<std::uint32_t>(w.indices)),
          places_(allocate<std::uint32_t>(w.places_size())), slots_(memory_.allocate(64)),
          host_out_(w.on_host ? w.out_size() : 0) {}

    void reset() {
        if (in_place_)
            transfer(w_.on_host ? host_out_.data() : out_, a_, n_);
        check(cudaDeviceSynchronize());
    }

    void run() {
        if (w_.on_host) {
            transfer(in_place_ ? out_ : a_, in_place_ ? host_out_.data() : w_.start<T>(w_.a), n_);
            transfer(b_, w_.start<T>(w_.b), w_.b == nullptr ? 0 : n_);
        }
        run_on_device();
        transfer(host_out_.data(), out_, host_out_.size());
        if (waits_)
            check(cudaDeviceSynchronize());
    }

    bytes result() {
        if (w_.on_host)
            return pack_result(w_, from_sums(w_, numbers_), host_out_.data());
        return pack_result<T>(
            w_, from_sums(w_, numbers_), out_, values_, places_,
            [](const auto* from, std::size_t count, auto* to) { transfer(to, from, count); });
    }

private:
    using W = wide_t<T>;

    void run_on_device() {
        const T* a = a_;
        switch (w_.what) {
            case job::reduce: return reduce(a, combine{}, neutral<T>());
            case job::transform: thrust::transform(policy(), a, a + n_, out_, stretch{}); break;
            case job::fill: thrust::fill(policy(), out_, out_ + n_, threshold<T>()); break;
            case job::copy: thrust::copy(policy(), a, a + n_, out_); break;
            case job::reverse: thrust::reverse(policy(), out_, out_ + n_); break;
            case job::reverse_copy: thrust::reverse_copy(policy(), a, a + n_, out_); break;
            case job::gather: thrust::gather(policy(), indices_, indices_ + n_, a, out_); break;
            case job::scatter: thrust::scatter(policy(), a, a + n_, indices_, out_); break;
            case job::scan: return WITH_SCRATCH(DeviceScan::InclusiveSum, a, out_, n_);
            case job::copy_if:
                WITH_SCRATCH(DeviceSelect::If, a, out_, slot<std::int64_t>(), n_, below<T>{});
                return fetch_count();
            case job::remove_if:
                WITH_SCRATCH(DeviceSelect::If, out_, slot<std::int64_t>(), n_,
                             below<T>{threshold<T>(), false});
                return fetch_count();
            case job::partition: // CUB's reverses the second part
                return give(thrust::stable_partition(policy(), out_, out_ + n_, below<T>{}) - out_);
            case job::sort_with_comparator: thrust::stable_sort(policy(), out_, out_ + n_, after{}); break;
            default:
                if constexpr (!is_record<T>)
                    w_.leaves(output::numbers) ? summarise(a, b_) : arrange(a, b_);
        }
    }

    void summarise(const T* a, const T* b) {
        switch (w_.what) {
            case job::sum:
            case job::mean:
                if constexpr (std::is_floating_point_v<T>)
                    return add_up<T>(a);
                else
                    return add_up<W>(terms<job::sum>());
            case job::abs_sum: return add_up<W>(terms<job::abs_sum>());
            case job::sqr_sum: return add_up<W>(terms<job::sqr_sum>());
            case job::sums:
            case job::variance: return add_up<three_sums<W>>(terms<job::sums>());
            case job::dot:
                return add_up<W>(
                    thrust::make_transform_iterator(thrust::make_zip_iterator(a, b), product<T>{}));
            case job::count_if: return add_up<std::uint32_t>(thrust::make_transform_iterator(a, below<T>{}));
            case job::min: WITH_SCRATCH(DeviceReduce::Min, a, slot<T>(), n_); return fetch<T>();
            case job::minmax:
                return reduce(terms<job::minmax>(), cuda::std::plus<>{},
                              extremes<T>{std::numeric_limits<T>::max(), neutral<T>()});
            case job::argmin:
                WITH_SCRATCH(DeviceReduce::ArgMin, a, slot<T>(1), slot<std::int64_t>(), n_);
                return fetch_count();
            case job::argmax:
                WITH_SCRATCH(DeviceReduce::ArgMax, a, slot<T>(1), slot<std::int64_t>(), n_);
                return fetch_count();
            case job::any_of: return give(thrust::any_of(policy(), a, a + n_, below<T>{}));
            case job::find_if: return give(thrust::find_if(policy(), a, a + n_, below<T>{}) - a);
            case job::equal: return give(thrust::equal(policy(), a, a + n_, b));
            case job::is_sorted: return give(thrust::is_sorted(policy(), a, a + n_));
            default: break;
        }
    }

    void arrange(const T* a, const T* b) {
        using level = decltype(+T{}); // 256 is no uint8
        const thrust::counting_iterator<std::uint32_t> counter(0);
        const int half = int(n_ / 2);
        switch (w_.what) {
            case job::histogram:
                return WITH_SCRATCH(DeviceHistogram::HistogramEven, a, places_, int(bins + 1), level(0),
                                    level(bins), int(n_));
            case job::add: thrust::transform(policy(), a, a + n_, b, out_, cuda::std::plus<T>{}); break;
            case job::maths:
                if constexpr (std::is_floating_point_v<T>)
                    thrust::transform(policy(), a, a + n_, out_, maths<T>{});
                break;
            case job::iota: thrust::copy_n(policy(), counter, n_, out_); break;
            case job::adjacent_difference:
                return WITH_SCRATCH(DeviceAdjacentDifference::SubtractLeftCopy, a, out_, n_,
                                    cuda::std::minus<T>{});
            case job::exclusive_scan:
                return WITH_SCRATCH(DeviceScan::ExclusiveScan, a, out_, cuda::std::plus<>{}, threshold<T>(),
                                    n_);
            case job::unique:
                WITH_SCRATCH(DeviceSelect::Unique, a, out_, slot<std::int64_t>(), n_);
                return fetch_count();
            case job::reduce_by_key:
                WITH_SCRATCH(DeviceReduce::ReduceByKey, a, out_, b, values_, slot<std::int64_t>(),
                             cuda::std::plus<T>{}, n_);
                return fetch_count();
            case job::lower_bound: thrust::lower_bound(policy(), a, a + n_, b, b + n_, places_); break;
            case job::merge:
                return WITH_SCRATCH(DeviceMerge::MergeKeys, a, half, a + half, int(n_) - half, out_);
            case job::sort: return WITH_SCRATCH(DeviceRadixSort::SortKeys, a, out_, n_);
            case job::sort_by_key: return WITH_SCRATCH(DeviceRadixSort::SortPairs, a, out_, b, values_, n_);
            case job::argsort:
                thrust::copy_n(policy(), counter, n_, indices_);
                return WITH_SCRATCH(DeviceRadixSort::SortPairs, a, out_, indices_, places_, n_);
            default: break;
        }
    }

    template <class U>
    static void transfer(U* to, const U* from, std::size_t count) {
        if (count > 0)
            check(cudaMemcpy(to, from, count * sizeof(U), cudaMemcpyDefault));
    }
    template <class U>
    U* allocate(std::size_t count) {
        return reinterpret_cast<U*>(memory_.allocate(std::ptrdiff_t((w_.offset + count) * sizeof(U)))) +
               w_.offset;
    }
    template <class U>
    U* upload(const void* data) {
        const std::size_t count = data == nullptr ? 0 : w_.size;
        U* array = allocate<U>(count);
        transfer(array, w_.start<U>(data), count);
        return array;
    }
    auto policy() { return thrust::cuda::par_nosync(scratch_); }
    template <class Call>
    void with_scratch(const Call& call) {
        if (cub_scratch_ == nullptr) {
            check(call(nullptr, cub_bytes_));
            cub_scratch_ = scratch_.allocate(std::ptrdiff_t(cub_bytes_));
        }
        check(call(cub_scratch_, cub_bytes_));
    }

    template <class U>
    U* slot(std::size_t index = 0) {
        return reinterpret_cast<U*>(slots_ + 32 * index);
    }
    template <class U>
    void give(const U& x) {
        numbers_ = numbers_of(x);
    }
    /// Waits.
    template <class U>
    void fetch() {
        U value{};
        transfer(&value, slot<U>(), 1);
        give(value);
        waits_ = false;
    }
    void fetch_count() { fetch<std::int64_t>(); }

    template <job What>
    auto terms() const {
        return thrust::make_transform_iterator(a_, term<T, What>{});
    }
    template <class Iterator, class Op, class U>
    void reduce(Iterator first, Op op, U init) {
        WITH_SCRATCH(DeviceReduce::Reduce, first, slot<U>(), n_, op, init);
        fetch<U>();
    }
    template <class U, class Iterator>
    void add_up(Iterator first) {
        reduce(first, cuda::std::plus<>{}, U{});
    }

    workload w_;
    unsigned n_;
    bool in_place_, waits_;
    kept_memory memory_, scratch_;
    T *a_, *b_, *out_, *values_;
    std::uint32_t *indices_, *places_;
    char* slots_;
    std::vector<T> host_out_;
    char* cub_scratch_ = nullptr;
    std::size_t cub_bytes_ = 0;
    numbers numbers_{};
};

} // namespace

std::optional<contestant> cuda_peer(const workload& w) {
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0)
        return std::nullopt;
    constexpr std::array by_thrust{job::any_of,
                                   job::find_if,
                                   job::equal,
                                   job::is_sorted,
                                   job::add,
                                   job::maths,
                                   job::transform,
                                   job::fill,
                                   job::iota,
                                   job::copy,
                                   job::reverse,
                                   job::reverse_copy,
                                   job::gather,
                                   job::scatter,
                                   job::partition,
                                   job::lower_bound,
                                   job::sort_with_comparator};
    return contestant_for<runner>(
        std::count(by_thrust.begin(), by_thrust.end(), w.what) > 0 ? "Thrust" : "CUB", w);
}

} // namespace bench
