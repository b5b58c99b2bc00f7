#include "threads.hpp"

#include <thread>

namespace bench {

std::size_t parts_for(std::size_t count) {
    static const std::size_t cores = std::max(1U, std::thread::hardware_concurrency());
    return std::min(cores, count / 65536 + 1);
}

void in_parts(std::size_t count, const std::function<void(std::size_t, std::size_t, std::size_t)>& work) {
    const std::size_t parts = parts_for(count);
    std::vector<std::jthread> threads;
    for (std::size_t k = 1; k < parts; ++k)
        threads.emplace_back(std::cref(work), k, count * k / parts, count * (k + 1) / parts);
    work(0, 0, count / parts);
}

} // namespace bench
