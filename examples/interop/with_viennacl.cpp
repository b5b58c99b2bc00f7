// ViennaCL and metakern on each other's vectors.

#define CL_TARGET_OPENCL_VERSION 120
#define VIENNACL_WITH_OPENCL
#include "../example.hpp"

#include <metakern/interop/viennacl.hpp>

void example(const std::vector<std::string>& /*arguments*/) {
    mk::share_with_viennacl(mk::default_queue(), 1);
    const mk::queue q = mk::adopt(viennacl::ocl::current_context());

    viennacl::vector<float> theirs = viennacl::scalar_vector<float>(3, 2);
    mk::inclusive_scan(mk::adopt(q, theirs), mk::adopt(q, theirs));
    std::vector<float> host(3);
    viennacl::copy(theirs, host);
    expect_close("their vector", host, std::array{2, 4, 6});

    const mk::vector<float> ours{1, 1, 1, 1};
    auto tail = mk::to_viennacl(ours.slice(1, 3));
    tail += theirs;
    expect_close("our vector", ours.to_host(), std::array{1, 3, 5, 7});
}
