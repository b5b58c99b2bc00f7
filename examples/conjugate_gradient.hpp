#pragma once

#include <metakern/metakern.hpp>

#include <stdexcept>
#include <utility>

namespace mk = metakern;

/// Solves A x = b from x = 0, where A is the 5-point Poisson operator on rows of `cols` cells, with zeros
/// around them. An iteration is one reduction and one update, and nothing waits for the device: A p is never
/// stored, and the next r . r is predicted from this one's dot products (Chen and Carson's form).
inline void conjugate_gradient(const mk::vector<float>& b, mk::vector<float>& x, std::size_t cols,
                               int iterations) {
    if (cols == 0 || b.size() % cols != 0 || x.size() != b.size())
        throw std::invalid_argument("conjugate_gradient needs b and x of rows * cols elements");
    const std::size_t rows = b.size() / cols;
    constexpr std::ptrdiff_t margin = 16; // of zeros beside each row, wide enough to keep the rows aligned
    mk::matrix<float> direction(b.queue(), rows + 2, cols + std::size_t(2 * margin));
    mk::matrix<float> next = direction;
    const auto cells = [&](mk::matrix<float>& m, std::ptrdiff_t down = 0, std::ptrdiff_t right = 0) {
        return m.roi(std::size_t(1 + down), std::size_t(margin + right), rows, cols);
    };
    mk::matrix<float> r = mk::as_matrix(b, rows, cols);
    const auto solution = mk::as_matrix(x, rows, cols);
    cells(direction) = r;
    mk::fill(x, 0.0F);

    const auto step = [](auto dots, auto old_x, auto old_r, auto p, auto ap) {
        const auto [rr, rp, pap, rap, apap] = dots;
        // r . p equals r . r but for rounding, and keeps the step safe once only rounding is left. The guards
        // cover a residual that has vanished.
        const auto alpha = mk::select(pap > 1e-35F, rp / pap, 0.0F);
        const auto beta = mk::select(rr > 0, mk::max(1 + alpha * (alpha * apap - 2 * rap) / rr, 0.0F), 0.0F);
        const auto new_r = old_r - alpha * ap;
        return mk::make<std::tuple<float, float, float>>(old_x + alpha * p, new_r, new_r + beta * p);
    };
    for (int i = 0; i < iterations; ++i, std::swap(direction, next)) {
        const auto p = cells(direction);
        const auto ap = 4 * p - cells(direction, -1, 0) - cells(direction, 1, 0) - cells(direction, 0, -1) -
                        cells(direction, 0, 1);
        const auto products = mk::map(r, p, ap, [](auto u, auto v, auto av) {
            return mk::make<std::tuple<float, float, float, float, float>>(u * u, u * v, v * av, u * av,
                                                                           av * av);
        });
        const auto dots = mk::sum(products, mk::on_device);
        mk::zip(solution, r, cells(next)) = mk::map(dots, solution, r, p, ap, step);
    }
}
