// k-means with private sums in place of atomics.

#include "kmeans.hpp"

#include "example.hpp"

namespace {

std::vector<float> on_host(const std::vector<float>& points, std::vector<float> centres, std::size_t dims,
                           int iterations) {
    const std::size_t clusters = centres.size() / dims;
    while (iterations-- > 0) {
        std::vector<double> sums(centres.size()), counts(clusters);
        for (std::size_t i = 0; i < points.size(); i += dims) {
            std::vector<float> distances(clusters);
            for (std::size_t j = 0; j < centres.size(); ++j) {
                const float gap = points[i + j % dims] - centres[j];
                distances[j / dims] += gap * gap;
            }
            const auto k =
                std::size_t(std::min_element(distances.begin(), distances.end()) - distances.begin());
            ++counts[k];
            for (std::size_t d = 0; d < dims; ++d)
                sums[k * dims + d] += points[i + d];
        }
        for (std::size_t j = 0; j < centres.size(); ++j)
            if (counts[j / dims] > 0)
                centres[j] = float(sums[j] / counts[j / dims]);
    }
    return centres;
}

template <unsigned D>
void check(const char* what, std::size_t n) {
    constexpr unsigned clusters = 8;
    const auto points = random_numbers(n * D, 0, 1);
    auto start = random_numbers(clusters * D, 0, 1, 2);
    start.back() = 100; // so that one cluster stays empty
    mk::vector<float> centres(start);
    kmeans<D, clusters>(mk::vector(points), centres, 5);
    // Rounding may move a point that lies on a border to the other cluster.
    expect_close(what, centres.to_host(), on_host(points, start, D, 5), 1e-3);
}

} // namespace

void example(const std::vector<std::string>& /*arguments*/) {
    check<2>("k-means in 2-D", 5003);
    check<3>("k-means in 3-D", 5003);
    check<4>("k-means of fewer points than clusters", 5);
}
