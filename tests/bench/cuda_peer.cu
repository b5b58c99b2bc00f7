// CUB where it has the job, with its scratch allocated beforehand, and Thrust for the rest.

#include "workload.hpp"

#include <cub/cub.cuh>
#include <thrust/device_vector.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/reverse.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include <memory>
#include <stdexcept>

namespace bench {
namespace {

void check(cudaError_t status) {
    if (status != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(status));
}

template <class T, job What>
struct term {
    __host__ __device__ wide_t<T> operator()(T element) const {
        const wide_t<T> x = element;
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
struct below {
    T threshold;
    __host__ __device__ int operator()(T x) const { return x < threshold; }
};

template <class T>
struct maths {
    __device__ T operator()(T x) const { return exp(-x) * log(x + 1) + sqrt(x); }
};

template <class T>
struct after {
    __host__ __device__ bool operator()(T x, T y) const { return x > y; }
};

/// Lends Thrust one block, so that its time holds no allocation.
struct kept_memory {
    using value_type = char;
    char* allocate(std::ptrdiff_t count) {
        if (block.size() < std::size_t(count))
            block.resize(std::size_t(count));
        return thrust::raw_pointer_cast(block.data());
    }
    void deallocate(char* /*memory*/, std::size_t /*count*/) {}
    thrust::device_vector<char> block;
};

template <class T>
class runner {
public:
    explicit runner(const workload& w)
        : w_(w), a_(upload(w.a)), b_(upload(w.b)), out_(a_.size()),
          spare_(w.what == job::sort_by_key ? a_.size() : 0), numbers_(2) {}

    void reset() {
        out_ = a_;
        check(cudaDeviceSynchronize());
    }

    void run() {
        const T* a = at(a_);
        const T* b = w_.b == nullptr ? nullptr : at(b_);
        T* out = at(out_);
        const std::size_t n = w_.size;
        const below<T> keeps{T(w_.threshold)};
        const auto policy = thrust::cuda::par_nosync(scratch_);
        switch (w_.what) {
            case job::sum:
                if constexpr (std::is_floating_point_v<T>)
                    return add_up<T>(a);
                else
                    return add_up<wide_t<T>>(thrust::make_transform_iterator(a, term<T, job::sum>{}));
            case job::abs_sum:
                return add_up<wide_t<T>>(thrust::make_transform_iterator(a, term<T, job::abs_sum>{}));
            case job::sqr_sum:
                return add_up<wide_t<T>>(thrust::make_transform_iterator(a, term<T, job::sqr_sum>{}));
            case job::dot:
                return add_up<wide_t<T>>(
                    thrust::make_transform_iterator(thrust::make_zip_iterator(a, b), product<T>{}));
            case job::count_if: return add_up<std::int64_t>(thrust::make_transform_iterator(a, keeps));
            case job::min:
                with_scratch([&](void* s, std::size_t& size) {
                    return cub::DeviceReduce::Min(s, size, a, number<T>(), n);
                });
                return fetch<T>();
            case job::argmin:
                with_scratch([&](void* s, std::size_t& size) {
                    return cub::DeviceReduce::ArgMin(s, size, a, number<T>(1), number<std::int64_t>(), n);
                });
                return fetch<std::int64_t>();
            case job::add: thrust::transform(policy, a, a + n, b, out, cuda::std::plus<T>{}); break;
            case job::maths:
                if constexpr (std::is_floating_point_v<T>)
                    thrust::transform(policy, a, a + n, out, maths<T>{});
                break;
            case job::fill: thrust::fill(policy, out, out + n, keeps.threshold); break;
            case job::copy: thrust::copy(policy, a, a + n, out); break;
            case job::reverse: thrust::reverse(policy, out, out + n); break;
            case job::scan:
                with_scratch([&](void* s, std::size_t& size) {
                    return cub::DeviceScan::InclusiveSum(s, size, a, out, unsigned(n));
                });
                break;
            case job::copy_if:
                with_scratch([&](void* s, std::size_t& size) {
                    return cub::DeviceSelect::If(s, size, a, out, number<std::int64_t>(), n, keeps);
                });
                return fetch<std::int64_t>();
            case job::sort:
                with_scratch([&](void* s, std::size_t& size) {
                    return cub::DeviceRadixSort::SortKeys(s, size, a, out, unsigned(n));
                });
                break;
            case job::sort_by_key:
                with_scratch([&](void* s, std::size_t& size) {
                    return cub::DeviceRadixSort::SortPairs(s, size, a, at(spare_), b, out, unsigned(n));
                });
                break;
            case job::sort_with_comparator: thrust::stable_sort(policy, out, out + n, after<T>{}); break;
        }
        check(cudaDeviceSynchronize());
    }

    bytes result() {
        if (w_.what < job::add)
            return as_bytes(&number_, 1);
        bytes host((w_.what == job::copy_if ? std::size_t(number_) : w_.size) * sizeof(T));
        check(cudaMemcpy(host.data(), at(out_), host.size(), cudaMemcpyDeviceToHost));
        return host;
    }

private:
    thrust::device_vector<T> upload(const void* data) const {
        const auto* first = static_cast<const T*>(data);
        return thrust::device_vector<T>(first, data == nullptr ? first : first + w_.offset + w_.size);
    }
    T* at(thrust::device_vector<T>& v) const { return thrust::raw_pointer_cast(v.data()) + w_.offset; }
    template <class Number>
    Number* number(std::size_t slot = 0) {
        return reinterpret_cast<Number*>(thrust::raw_pointer_cast(numbers_.data()) + slot);
    }
    template <class Number>
    void fetch() {
        Number value{};
        check(cudaMemcpy(&value, number<Number>(), sizeof value, cudaMemcpyDeviceToHost));
        number_ = double(value);
    }
    template <class Call>
    void with_scratch(const Call& call) {
        if (scratch_bytes_ == 0)
            check(call(nullptr, scratch_bytes_));
        check(call(scratch_.allocate(std::ptrdiff_t(scratch_bytes_)), scratch_bytes_));
    }
    template <class Number, class Iterator>
    void add_up(Iterator terms) {
        with_scratch([&](void* s, std::size_t& size) {
            return cub::DeviceReduce::Sum(s, size, terms, number<Number>(), unsigned(w_.size));
        });
        fetch<Number>();
    }

    workload w_;
    thrust::device_vector<T> a_, b_, out_, spare_;
    thrust::device_vector<std::int64_t> numbers_;
    kept_memory scratch_;
    std::size_t scratch_bytes_ = 0;
    double number_ = 0;
};

} // namespace

std::optional<contestant> cuda_peer(const workload& w) {
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0)
        return std::nullopt;
    const bool is_thrust =
        (w.what >= job::add && w.what <= job::reverse) || w.what == job::sort_with_comparator;
    return with_type(w.of, [&]<class T>(T /*sample*/) {
        const auto r = std::make_shared<runner<T>>(w);
        return contestant{is_thrust ? "Thrust" : "CUB", [r] { r->run(); }, [r] { return r->result(); },
                          [r] { r->reset(); }};
    });
}

} // namespace bench
