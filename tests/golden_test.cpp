// Generated source, compared with the copies in golden/. METAKERN_UPDATE_GOLDEN=1 rewrites them.

#include "../examples/black_scholes.hpp"
#include "../examples/histogram.hpp"
#include "../examples/mandelbrot.hpp"
#include "../examples/row_mean.hpp"
#include "../examples/stencil.hpp"
#include "../examples/stream_reverse.hpp"
#include "../examples/transpose.hpp"
#include "support.hpp"

namespace {

void check_golden(const std::string& name, const std::string& source) {
    const std::filesystem::path file = std::filesystem::path(TESTS_DIR) / "golden" / (name + ".cl");
    if (std::getenv("METAKERN_UPDATE_GOLDEN") != nullptr)
        write_file(file, source);
    CHECK_MESSAGE(read_file(file) == source, name, " is now:\n", source);
}

} // namespace

TEST_SUITE_BEGIN("language");

TEST_CASE("typed and streamed kernels print as their golden copies") {
    check_golden("black_scholes", black_scholes_kernel().source());
    check_golden("histogram", histogram_kernel().source());
    check_golden("mandelbrot", mandelbrot_kernel().source());
    check_golden("row_mean", row_mean_kernel<4>().source());
    check_golden("stencil", stencil_kernel().source());
    check_golden("transpose", transpose_kernel(16).source());
    mk::vector<float> v(4);
    mk::vector<int> w(4);
    check_golden("stream_reverse", reverse_kernel(v.begin(), v.end()).source());
    check_golden("stream_zip", reverse_kernel(mk::zip(v, w).begin(), mk::zip(v, w).end()).source());
    check_golden("saxpy",
                 mk::kernel("saxpy", [](mk::val<float> a, mk::span<const float> x, mk::span<float> y) {
                     auto i = mk::global_id();
                     y[i] += a * x[i];
                 }).source());
    check_golden("guards", mk::kernel("guards", [](mk::span<const int> a, mk::span<int> out) {
                               auto i = mk::global_id();
                               auto x = a[i + 1];
                               out[i] = mk::select(i + 1 < a.size() && a[i] != 0, x * x / a[i], -1);
                           }).source());
    const mk::function weigh("weigh", {"item"},
                             [](mk::val<padded> item) { return item.weight * item.count + item.tag; });
    check_golden("structs", mk::kernel("structs", [&](mk::span<padded> items, mk::val<mk::float4> v4) {
                                items[0].weight =
                                    weigh(items[1]) -
                                    mk::dot(v4, mk::select(v4 > 0.0F, mk::swizzle<3, 2, 1, 0>(v4), 1.0F));
                            }).source());
    check_golden("group_reduce", mk::kernel("group_sums", [](mk::span<const int> in, mk::span<int> out) {
                                     out[mk::global_id()] =
                                         mk::group_reduce(in[mk::global_id()], std::plus<>{});
                                 }).source());
}

TEST_SUITE_END();
