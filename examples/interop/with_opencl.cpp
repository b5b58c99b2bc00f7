// A program that owns its context, an out-of-order queue, buffers and events, written with OpenCL-CLHPP under
// its own settings.

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_MINIMUM_OPENCL_VERSION 110
#include "../example.hpp"

#include <metakern/interop/clhpp.hpp>

void example(const std::vector<std::string>& /*arguments*/) {
    const cl::Device device(mk::native_device(mk::default_device()), true);
    const cl::Context context(device);
    const cl::CommandQueue ours(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    const cl::CommandQueue other(context, device);
    std::vector<int> host = random_numbers<int>(100003, -100, 100);
    const std::size_t bytes = host.size() * sizeof(int);
    const cl::Buffer buffer(context, CL_MEM_READ_WRITE, bytes);

    const mk::queue q = mk::adopt(ours);
    auto v = mk::adopt<int>(q, buffer);

    // An event in: the upload runs on another queue, and the library's work comes after it.
    cl::Event uploaded;
    other.enqueueWriteBuffer(buffer, CL_FALSE, 0, bytes, host.data(), nullptr, &uploaded);
    other.flush();
    mk::wait_for(q, uploaded);
    v *= 2;
    mk::reverse_copy(v, mk::adopt<int>(q, buffer)); // the same buffer twice is seen to overlap
    mk::inclusive_scan(v, v);

    // An event out.
    const std::vector<cl::Event> done{cl::Event(mk::mark(q))};
    std::vector<int> result(host.size());
    other.enqueueReadBuffer(buffer, CL_TRUE, 0, bytes, result.data(), &done);
    std::reverse(host.begin(), host.end());
    for (std::size_t i = 0; i < host.size(); ++i)
        host[i] = 2 * host[i] + (i == 0 ? 0 : host[i - 1]);
    expect_close("adopted buffer", result, host);

    // The library's handles, handed out.
    const mk::vector<int> own{7, 8};
    std::array<int, 2> read{};
    mk::to_clhpp(own.queue()).enqueueReadBuffer(mk::to_clhpp(own), CL_TRUE, 0, sizeof read, read.data());
    expect_close("the library's buffer", read, std::array{7, 8});

    // This program's CLHPP throws cl::Error, and the library's own copy still does not.
    std::array<int, 2> caught{};
    try {
        cl::Buffer(context, CL_MEM_READ_WRITE, 0);
    } catch (const cl::Error&) {
        caught[0] = 1;
    }
    try {
        mk::program("no program").build(q);
    } catch (const mk::build_error&) {
        caught[1] = 1;
    }
    expect_close("errors", caught, std::array{1, 1});
}
