// Times one add, from looking for its kernel to its result. The argument is the number of builds to expect.

#include <metakern/metakern.hpp>

#include <chrono>
#include <cstdio>

namespace mk = metakern;

int main(int argc, char** argv) { // NOLINT(bugprone-exception-escape)
    const mk::vector<float> a(std::vector<float>(1024, 1));
    mk::vector<float> out(a);
    a.queue().finish();
    const auto start = std::chrono::steady_clock::now();
    mk::add(a, a, out);
    const float first = out.at(0);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::printf("%d %.9f\n", int(first == 2 && argc == 2 && std::to_string(mk::stats().builds) == argv[1]),
                taken.count());
}
