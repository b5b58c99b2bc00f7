#pragma once

#include <metakern/metakern.hpp>

#include <stdexcept>
#include <utility>

namespace mk = metakern;

/// Solves A x = b from x = 0, where A is the 5-point Poisson operator on rows of `cols` cells, with zeros
/// around them. The Chronopoulos-Gear form needs both dot products at the same point, so an iteration is one
/// stencil, one reduction and one update. Nothing waits for the device.
inline void conjugate_gradient(const mk::vector<float>& b, mk::vector<float>& x, std::size_t cols,
                               int iterations) {
    if (cols == 0 || b.size() % cols != 0 || x.size() != b.size())
        throw std::invalid_argument("conjugate_gradient needs b and x of rows * cols elements");

    // Static, so that each is traced once. A 2-D grid spares a division for each cell.
    static const mk::kernel poisson("poisson", {"in", "rows", "cols", "out"},
                                    [](mk::span<const float> in, mk::val<std::size_t> rows,
                                       mk::val<std::size_t> width, mk::span<float> out) {
                                        const auto col = mk::global_id(0), row = mk::global_id(1);
                                        const auto i = row * width + col;
                                        out[i] = 4.0F * in[i] - mk::select(col > 0, in[i - 1], 0.0F) -
                                                 mk::select(col + 1 < width, in[i + 1], 0.0F) -
                                                 mk::select(row > 0, in[i - width], 0.0F) -
                                                 mk::select(row + 1 < rows, in[i + width], 0.0F);
                                    });

    // Every work-item derives the step itself, which spares launches for the scalars.
    static const mk::kernel update("cg_update", {"dots", "last", "next", "w", "p", "s", "x", "r"},
                                   [](mk::val<std::tuple<float, float>> dots, mk::span<const float> last,
                                      mk::span<float> next, mk::span<const float> w, mk::span<float> p,
                                      mk::span<float> s, mk::span<float> u, mk::span<float> r) {
                                       const auto [rr, rw] = dots;
                                       // The guards cover the first iteration, and a residual that has
                                       // reached zero.
                                       const auto beta = mk::select(last[0] > 0.0F, rr / last[0], 0.0F);
                                       const auto curvature = rw - beta * beta * last[1]; // p . A p
                                       const auto alpha = mk::select(curvature > 0.0F, rr / curvature, 0.0F);
                                       const auto i = mk::global_id();
                                       const auto direction = r[i] + beta * p[i];
                                       const auto image = w[i] + beta * s[i];
                                       p[i] = direction;
                                       s[i] = image;
                                       u[i] += alpha * direction;
                                       r[i] -= alpha * image;
                                       mk::if_(i == 0, [&] {
                                           next[0] = mk::get<0>(dots);
                                           next[1] = curvature;
                                       });
                                   });

    const std::size_t n = b.size(), rows = n / cols;
    const mk::queue& q = b.queue();
    mk::vector<float> r = b, w(q, n, mk::uninitialized), p(q, n), s(q, n);
    mk::vector<float> last(q, 2), next(q, 2); // two, since other work-items still read the old scalars
    mk::fill(x, 0.0F);
    for (int i = 0; i < iterations; ++i) {
        poisson(mk::grid(cols, rows), r, rows, cols, w);
        const auto dots = mk::sum(mk::zip(r * r, r * w), mk::on_device);
        update(mk::grid(n), dots, last, next, w, p, s, x, r);
        std::swap(last, next);
    }
}
