// The k-means and conjugate-gradient examples, beside Boost.Compute.

#include "solvers.hpp"

#include "conjugate_gradient.hpp"
#include "kmeans.hpp"
#include "race.hpp"
#include "threads.hpp"

#include <metakern/interop/opencl.hpp>

#include <fmt/core.h>

namespace bench {
namespace {

std::shared_ptr<const std::vector<float>> random_floats(std::size_t count, double low) {
    std::vector<float> values(count);
    for_indices(count, [&](std::size_t i) { values[i] = float(low + (1 - low) * fraction_at(i)); });
    return std::make_shared<const std::vector<float>>(std::move(values));
}

std::vector<double> solve_on_host(const kmeans_problem& problem) {
    constexpr std::size_t dims = kmeans_problem::dims;
    constexpr std::size_t clusters = kmeans_problem::clusters;
    const float* points = problem.points->data();
    const std::size_t n = problem.points->size() / dims;
    std::vector<double> centres(points, points + clusters * dims);
    for (int round = 0; round < kmeans_problem::iterations; ++round) {
        using tally = std::array<std::array<double, dims + 1>, clusters>; // sums, then a count
        std::vector<tally> tallies(parts_for(n));
        in_parts(n, [&](std::size_t part, std::size_t first, std::size_t last) {
            tally own{};
            for (const float* x = points + first * dims; x != points + last * dims; x += dims) {
                std::array<double, clusters> distances{};
                for (std::size_t k = 0; k < clusters; ++k) {
                    for (std::size_t d = 0; d < dims; ++d)
                        distances[k] += (x[d] - centres[k * dims + d]) * (x[d] - centres[k * dims + d]);
                }
                auto& nearest = own[std::size_t(std::ranges::min_element(distances) - distances.begin())];
                std::transform(x, x + dims, nearest.begin(), nearest.begin(), std::plus<>{});
                ++nearest[dims];
            }
            tallies[part] = own;
        });
        for (std::size_t j = 0; j < centres.size(); ++j) {
            const auto total = [&](std::size_t d) {
                return fold(tallies.size(), 0.0, [&](auto part) { return tallies[part][j / dims][d]; });
            };
            if (total(dims) > 0)
                centres[j] = total(j % dims) / total(dims);
        }
    }
    return centres;
}

std::vector<double> solve_on_host(const poisson_problem& problem) {
    const std::size_t side = problem.side;
    const std::size_t n = side * side;
    std::vector<double> x(n), r(problem.b->begin(), problem.b->end()), p = r, ap(n);
    double rr = fold(n, 0.0, [&](auto i) { return r[i] * r[i]; });
    for (int round = 0; round < poisson_problem::iterations; ++round) {
        const double alpha = rr / fold(n, 0.0, [&](auto i) {
                                 ap[i] = 4 * p[i] - (i % side > 0 ? p[i - 1] : 0) -
                                         (i % side + 1 < side ? p[i + 1] : 0) -
                                         (i >= side ? p[i - side] : 0) - (i + side < n ? p[i + side] : 0);
                                 return p[i] * ap[i];
                             });
        const double next = fold(n, 0.0, [&](auto i) {
            x[i] += alpha * p[i];
            r[i] -= alpha * ap[i];
            return r[i] * r[i];
        });
        const double beta = next / std::exchange(rr, next);
        for_indices(n, [&](auto i) { p[i] = r[i] + beta * p[i]; });
    }
    return x;
}

/// `solve` leaves its result in `answer`, which starts each run as `start`.
template <class Problem, class Solve>
race solver_race(const Problem& problem, const std::vector<float>& start, const Solve& solve) {
    const auto answer = std::make_shared<mk::vector<float>>(start);
    race r{{{"metakern", [=] { solve(*answer), answer->queue().finish(); },
             [=] { return as_bytes(answer->to_host().data(), answer->size()); },
             [answer, first = *answer] { mk::copy(first, *answer), answer->queue().finish(); }}},
           close_to<float>(solve_on_host(problem), 2e-3),
           0,
           true};
#ifdef HAVE_BOOST_COMPUTE
    r.contestants.push_back(boost_compute_peer(problem, mk::native_queue(mk::default_queue())));
#endif
    return r;
}

} // namespace

void add_solver_races() {
    for (const unsigned power : {14U, on_gpu() ? 24U : 22U}) {
        const std::size_t n = std::size_t{1} << power;
        add_race(fmt::format("solver/kmeans/2^{}", power), [n] {
            using P = kmeans_problem;
            const P problem{random_floats(n * P::dims, 0)};
            const auto first = problem.points->begin();
            return solver_race(problem, {first, first + P::clusters * P::dims},
                               [points = mk::vector<float>(*problem.points)](mk::vector<float>& centres) {
                                   kmeans<P::dims, P::clusters>(points, centres, P::iterations);
                               });
        });
        add_race(fmt::format("solver/conjugate_gradient/2^{}", power),
                 [n, side = std::size_t{1} << power / 2] {
                     const poisson_problem problem{random_floats(n, -1), side};
                     return solver_race(problem, std::vector<float>(n),
                                        [side, b = mk::vector<float>(*problem.b)](mk::vector<float>& x) {
                                            conjugate_gradient(b, x, side, poisson_problem::iterations);
                                        });
                 });
    }
}

} // namespace bench
