// The solvers with Boost.Compute's reductions, and kernels of their own for the rest. Programs and vectors
// are made beforehand, and no scalar visits the host.

#include "solvers.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm/fill.hpp>
#include <boost/compute/algorithm/transform_reduce.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/functional.hpp>

namespace bench {
namespace {

namespace compute = boost::compute;

// A tally is a sum of points, with their number in w.
constexpr const char* kmeans_source = R"(
kernel void assign(global const float* points, uint n, uint run, global const float* centres,
                   global float4* tallies) {
    float3 centre[K];
    float4 tally[K];
    for (uint k = 0; k < K; ++k)
        centre[k] = vload3(k, centres), tally[k] = 0;
    for (uint first = get_global_id(0) * run; first < n; first += get_global_size(0) * run) {
        for (uint i = first; i < min(first + run, n); ++i) {
            const float3 x = vload3(i, points);
            float least = INFINITY;
            uint nearest = 0;
            for (uint k = 0; k < K; ++k) {
                const float3 gap = x - centre[k];
                const float distance = gap.x * gap.x + gap.y * gap.y + gap.z * gap.z;
                if (distance < least)
                    least = distance, nearest = k;
            }
            tally[nearest] += (float4)(x, 1);
        }
    }
    for (uint k = 0; k < K; ++k)
        tallies[k * get_global_size(0) + get_global_id(0)] = tally[k];
}
kernel void move(global const float4* totals, global float* centres) {
    const float4 total = totals[get_global_id(0)];
    if (total.w > 0)
        vstore3(total.xyz / total.w, get_global_id(0), centres);
})";

// `dots` holds r . r for even and odd iterations, then p . A p.
constexpr const char* poisson_source = R"(
kernel void apply(global const float* p, global float* ap) {
    const size_t col = get_global_id(0), row = get_global_id(1), side = get_global_size(0), i = row * side + col;
    ap[i] = 4 * p[i] - (col > 0 ? p[i - 1] : 0) - (col + 1 < side ? p[i + 1] : 0) -
            (row > 0 ? p[i - side] : 0) - (row + 1 < side ? p[i + side] : 0);
}
kernel void advance(int now, global const float* dots, global const float* p, global const float* ap,
                    global float* x, global float* r) {
    const size_t i = get_global_id(0);
    const float alpha = dots[now] / dots[2];
    x[i] += alpha * p[i];
    r[i] -= alpha * ap[i];
}
kernel void turn(int now, global const float* dots, global const float* r, global float* p) {
    const size_t i = get_global_id(0);
    p[i] = r[i] + dots[1 - now] / dots[now] * p[i];
})";

bytes download(const compute::vector<float>& v, compute::command_queue& queue) {
    bytes host(v.size() * sizeof(float));
    queue.enqueue_read_buffer(v.get_buffer(), 0, host.size(), host.data());
    return host;
}

class kmeans_runner {
public:
    kmeans_runner(const kmeans_problem& problem, void* queue)
        : queue_(static_cast<cl_command_queue>(queue)), points_(*problem.points, queue_) {
        static_assert(kmeans_problem::dims == 3);
        const auto program = compute::program::build_with_source(kmeans_source, queue_.get_context(),
                                                                 "-DK=" + std::to_string(clusters));
        // A run of points for each item on a CPU, and neighbouring points for neighbouring items on a GPU.
        const bool cpu = (queue_.get_device().type() & compute::device::cpu) != 0;
        const std::size_t n = points_.size() / 3;
        group_ = cpu ? 1 : 128;
        items_ = std::min<std::size_t>(queue_.get_device().compute_units() * 8, n / 128) * group_;
        tallies_.resize(items_ * clusters, queue_);
        assign_ = program.create_kernel("assign");
        assign_.set_args(points_, cl_uint(n), cl_uint(cpu ? (n + items_ - 1) / items_ : 1), centres_,
                         tallies_);
        move_ = program.create_kernel("move");
        move_.set_args(totals_, centres_);
    }

    void reset() {
        compute::copy_n(points_.begin(), centres_.size(), centres_.begin(), queue_);
        queue_.finish();
    }

    void run() {
        const auto items = std::ptrdiff_t(items_);
        for (int round = 0; round < kmeans_problem::iterations; ++round) {
            queue_.enqueue_1d_range_kernel(assign_, 0, items_, group_);
            for (std::ptrdiff_t k = 0; k < clusters; ++k)
                compute::reduce(tallies_.begin() + k * items, tallies_.begin() + (k + 1) * items,
                                totals_.begin() + k, queue_);
            queue_.enqueue_1d_range_kernel(move_, 0, clusters, 0);
        }
        queue_.finish();
    }

    bytes result() { return download(centres_, queue_); }

private:
    static constexpr unsigned clusters = kmeans_problem::clusters;

    compute::command_queue queue_;
    compute::vector<float> points_, centres_{clusters * 3, queue_.get_context()};
    compute::vector<compute::float4_> tallies_{queue_.get_context()}, totals_{clusters, queue_.get_context()};
    compute::kernel assign_, move_;
    std::size_t group_, items_;
};

class poisson_runner {
public:
    poisson_runner(const poisson_problem& problem, void* queue)
        : queue_(static_cast<cl_command_queue>(queue)), side_(problem.side), b_(*problem.b, queue_),
          x_(b_, queue_), r_(b_, queue_), p_(b_, queue_), ap_(b_, queue_), dots_(3, queue_.get_context()) {
        const auto program = compute::program::build_with_source(poisson_source, queue_.get_context());
        apply_ = program.create_kernel("apply");
        apply_.set_args(p_, ap_);
        advance_ = program.create_kernel("advance");
        advance_.set_args(0, dots_, p_, ap_, x_, r_);
        turn_ = program.create_kernel("turn");
        turn_.set_args(0, dots_, r_, p_);
    }

    void reset() {}

    void run() {
        compute::fill(x_.begin(), x_.end(), 0.0F, queue_);
        compute::copy(b_.begin(), b_.end(), r_.begin(), queue_);
        compute::copy(b_.begin(), b_.end(), p_.begin(), queue_);
        dot(r_, r_, 0);
        const std::array<std::size_t, 2> square{side_, side_};
        for (int round = 0; round < poisson_problem::iterations; ++round) {
            const int now = round % 2;
            queue_.enqueue_nd_range_kernel(apply_, 2, nullptr, square.data(), nullptr);
            dot(p_, ap_, 2);
            advance_.set_arg(0, now);
            queue_.enqueue_1d_range_kernel(advance_, 0, b_.size(), 0);
            dot(r_, r_, 1 - now);
            turn_.set_arg(0, now);
            queue_.enqueue_1d_range_kernel(turn_, 0, b_.size(), 0);
        }
        queue_.finish();
    }

    bytes result() { return download(x_, queue_); }

private:
    /// Not inner_product, which adds floats on one work-item.
    void dot(const compute::vector<float>& u, const compute::vector<float>& v, int slot) {
        compute::transform_reduce(u.begin(), u.end(), v.begin(), dots_.begin() + slot,
                                  compute::multiplies<float>(), compute::plus<float>(), queue_);
    }

    compute::command_queue queue_;
    std::size_t side_;
    compute::vector<float> b_, x_, r_, p_, ap_, dots_;
    compute::kernel apply_, advance_, turn_;
};

} // namespace

contestant boost_compute_peer(const kmeans_problem& problem, void* opencl_queue) {
    return contestant_of<kmeans_runner>("Boost.Compute", problem, opencl_queue);
}

contestant boost_compute_peer(const poisson_problem& problem, void* opencl_queue) {
    return contestant_of<poisson_runner>("Boost.Compute", problem, opencl_queue);
}

} // namespace bench
