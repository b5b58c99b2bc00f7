// Conjugate gradients for Poisson's equation, with the scalars kept on the device.

#include "conjugate_gradient.hpp"

#include "example.hpp"

#include <numeric>

namespace {

// The textbook form in doubles, so that it checks the rearrangement too.
std::vector<double> on_host(const std::vector<float>& b, std::size_t cols, int iterations) {
    const std::size_t n = b.size();
    const auto dot = [](const auto& u, const auto& v) {
        return std::inner_product(u.begin(), u.end(), v.begin(), 0.0);
    };
    std::vector<double> x(n), r(b.begin(), b.end()), p = r, ap(n);
    for (double rr = dot(r, r); iterations-- > 0 && rr > 0;) {
        for (std::size_t i = 0; i < n; ++i)
            ap[i] = 4 * p[i] - (i % cols > 0 ? p[i - 1] : 0) - (i % cols + 1 < cols ? p[i + 1] : 0) -
                    (i >= cols ? p[i - cols] : 0) - (i + cols < n ? p[i + cols] : 0);
        const double alpha = rr / dot(p, ap);
        for (std::size_t i = 0; i < n; ++i) {
            x[i] += alpha * p[i];
            r[i] -= alpha * ap[i];
        }
        const double old = std::exchange(rr, dot(r, r));
        for (std::size_t i = 0; i < n; ++i)
            p[i] = r[i] + rr / old * p[i];
    }
    return x;
}

void check(const char* what, const std::vector<float>& b, std::size_t cols, int iterations) {
    mk::vector<float> x(b.size());
    conjugate_gradient(mk::vector(b), x, cols, iterations);
    expect_close(what, x.to_host(), on_host(b, cols, iterations), 1e-3);
}

} // namespace

void example(const std::vector<std::string>& /*arguments*/) {
    const auto b = random_numbers(29 * 37, -1, 1);
    check("conjugate gradients, stopped early", b, 37, 10);
    check("conjugate gradients, past convergence", b, 37, 300);
    for (unsigned seed = 0; seed < 20; ++seed)
        check("conjugate gradients, long past convergence", random_numbers(4, -1, 1, seed), 2, 300);
    check("conjugate gradients of zeros", std::vector<float>(b.size()), 37, 3);
}
