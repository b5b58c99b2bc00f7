// Boost.Compute and metakern on each other's vectors.

#define CL_TARGET_OPENCL_VERSION 120
#include "../example.hpp"

#include <metakern/interop/boost_compute.hpp>

#include <boost/compute/algorithm/reverse.hpp>

namespace compute = boost::compute;

void example(const std::vector<std::string>& /*arguments*/) {
    const compute::device device(mk::native_device(mk::default_device()));
    compute::command_queue theirs(compute::context(device), device);
    std::vector<int> host{3, 1, 2};
    const compute::vector<int> v(host.begin(), host.end(), theirs);
    mk::sort(mk::adopt(mk::adopt(theirs), v));
    compute::copy(v.begin(), v.end(), host.begin(), theirs);
    expect_close("their vector", host, std::array{1, 2, 3});

    const mk::vector<int> ours{1, 2, 3, 4};
    compute::command_queue shared = mk::to_boost(ours.queue());
    const auto [first, last] = mk::to_boost(ours.slice(1, 3));
    compute::reverse(first, last, shared);
    expect_close("our vector", ours.to_host(), std::array{1, 4, 3, 2});
}
