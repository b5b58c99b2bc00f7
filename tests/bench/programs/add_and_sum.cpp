#include <metakern/metakern.hpp>

#include <cstdio>
#include <ctime>

namespace mk = metakern;

int main() { // NOLINT(bugprone-exception-escape)
    std::timespec start{};
    std::timespec end{};
    std::timespec_get(&start, TIME_UTC);
    const std::vector<float> host(1U << 20U, 1);
    const mk::vector<float> a(host);
    const mk::vector<float> b(host);
    mk::vector<float> c(host.size());
    mk::add(a, b, c);
    const float total = mk::sum(c);
    std::timespec_get(&end, TIME_UTC);
    std::printf("%d %.6f\n", int(total == 2 << 20),
                double(end.tv_sec - start.tv_sec) + 1e-9 * double(end.tv_nsec - start.tv_nsec));
}
