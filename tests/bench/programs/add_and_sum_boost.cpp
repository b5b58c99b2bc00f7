// add_and_sum.cpp with Boost.Compute, including no more of it than is needed.

#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>

#include <cstdio>
#include <ctime>

namespace compute = boost::compute;

int main() { // NOLINT(bugprone-exception-escape)
    std::timespec start{};
    std::timespec end{};
    std::timespec_get(&start, TIME_UTC);
    const std::vector<float> host(1U << 20U, 1);
    const compute::vector<float> a(host);
    const compute::vector<float> b(host);
    compute::vector<float> c(host.size());
    compute::transform(a.begin(), a.end(), b.begin(), c.begin(), compute::plus<float>());
    float total = 0;
    compute::reduce(c.begin(), c.end(), &total);
    std::timespec_get(&end, TIME_UTC);
    std::printf("%d %.6f\n", int(total == 2 << 20),
                double(end.tv_sec - start.tv_sec) + 1e-9 * double(end.tv_nsec - start.tv_nsec));
}
