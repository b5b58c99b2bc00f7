// A tour: compose a kernel, read its source, call the algorithms, and see the cache at work.

#include "example.hpp"

#include <chrono>

void example(const std::vector<std::string>& arguments) {
    const bool quiet = !arguments.empty() && arguments[0] == "--quiet";
    const std::string device = mk::default_queue().device().name();
    const auto start = std::chrono::steady_clock::now();

    const mk::kernel saxpy("saxpy", {"a", "x", "y"},
                           [](mk::val<float> a, mk::span<const float> x, mk::span<float> y) {
                               auto i = mk::global_id();
                               y[i] += a * x[i];
                           });
    const mk::vector<float> x{1, -2, 3, -4};
    mk::vector<float> y{10, 20, 30, 40};
    saxpy(mk::grid(x.size()), 2.0F, x, y);

    mk::vector<float> z(4);
    mk::add(x, y, z);
    mk::reverse(z);
    const std::array results{mk::sum(z), mk::abs_sum(x), mk::sqr_sum(x), mk::sum(mk::abs(x - y)), z.at(0)};
    const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;

    if (!quiet) {
        std::printf("Device: %s\n\nA kernel composed in C++:\n\n%s\n", device.c_str(),
                    saxpy.source().c_str());
        std::printf("The kernel that mk::add generates:\n\n%s\n",
                    mk::source_of([&] { mk::add(x, y, z); }).c_str());
        std::printf("sum %g, abs_sum %g, sqr_sum %g, sum(abs(x - y)) %g, first after reverse %g\n",
                    results[0], results[1], results[2], results[3], results[4]);
    }
    expect_close("results", results, std::array{94, 10, 30, 98, 28});
    std::printf("%d kernels built, %d loaded from the disk cache, %.0f ms\n", int(mk::stats().builds),
                int(mk::stats().disk_hits), taken.count());
}
