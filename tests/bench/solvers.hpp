#pragma once

// The problems of the solver races. A result is an array of floats.

#include "contestant.hpp"

namespace bench {

/// Lloyd's algorithm on packed points, from the first `clusters` of them. The result is the centres.
struct kmeans_problem {
    static constexpr unsigned dims = 3;
    static constexpr unsigned clusters = 8;
    static constexpr int iterations = 10;
    std::shared_ptr<const std::vector<float>> points;
};

/// The 5-point Poisson equation on a square, from x = 0. The result is x.
struct poisson_problem {
    static constexpr int iterations = 50;
    std::shared_ptr<const std::vector<float>> b;
    std::size_t side;
};

contestant boost_compute_peer(const kmeans_problem& problem, void* opencl_queue);
contestant boost_compute_peer(const poisson_problem& problem, void* opencl_queue);

} // namespace bench
