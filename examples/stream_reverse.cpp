// Reverse, as a streamed kernel derived from meta_kernel.

#include "stream_reverse.hpp"

#include "example.hpp"

void example(const std::vector<std::string>& /*arguments*/) {
    std::vector<float> host = random_numbers(100001, -1, 1);
    mk::vector<float> v(host);
    const reverse_kernel flip(v.begin() + 7, v.end());
    flip();
    std::puts(flip.source().c_str());

    std::reverse(host.begin() + 7, host.end());
    expect_close("reverse", v.to_host(), host);
}
