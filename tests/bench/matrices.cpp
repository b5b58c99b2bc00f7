// Reductions of matrices and pitched images, and uploads.

#include "images.hpp"
#include "race.hpp"

#include <metakern/interop/opencl.hpp>
#include <metakern/metakern.hpp>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <fmt/core.h>

#include <memory>

namespace bench {
namespace {

namespace mk = metakern;

template <class T>
std::shared_ptr<std::vector<T>> random_values(std::size_t count) {
    auto values = std::make_shared<std::vector<T>>(count);
    for (std::size_t i = 0; i < count; ++i)
        (*values)[i] = std::is_floating_point_v<T> ? T(double(noise(i) >> 40U) * 0x1p-22 - 1) : T(noise(i));
    return values;
}

/// A contestant whose `work` returns the numbers to check.
template <class Work>
contestant returning(std::string name, Work work) {
    const auto last = std::make_shared<std::optional<decltype(work())>>();
    const auto result = [last] {
        std::vector<double> numbers;
        if constexpr (mk::device_range<decltype(work())>)
            mk::copy(**last, numbers = std::vector<double>((*last)->size()));
        else
            numbers.assign((*last)->begin(), (*last)->end());
        return as_bytes(numbers.data(), numbers.size());
    };
    return {std::move(name), [last, work] { last->reset(), last->emplace(work()); }, result};
}

void add_opencv([[maybe_unused]] race& r, [[maybe_unused]] const image_job& job) {
#ifdef HAVE_OPENCV
    for (contestant& peer : opencv_peers(job, !on_gpu()))
        r.contestants.push_back(std::move(peer));
#endif
}

race means_race(std::size_t rows, std::size_t cols, bool of_rows) {
    const auto host = random_values<float>(rows * cols);
    const auto m = mk::matrix<float>(rows, cols, *host).view();
    std::vector<double> means(of_rows ? rows : cols);
    for (std::size_t row = 0; row < rows; ++row) {
        for (std::size_t col = 0; col < cols; ++col)
            means[of_rows ? row : col] += (*host)[row * cols + col];
    }
    for (double& mean : means)
        mean /= double(of_rows ? cols : rows);
    const double traffic = 4.0 * double(rows * cols + means.size());
    race r{{returning("metakern",
                      [m, of_rows, host] {
                          mk::vector<float> result =
                              of_rows ? mk::mean(m, mk::per_row) : mk::mean(m, mk::per_col);
                          result.queue().finish();
                          return result;
                      })},
           close_to(std::move(means), 1e-6),
           traffic};
    add_opencv(r, {of_rows ? image_job::row_means : image_job::col_means, element::float32, 1, host->data(),
                   rows, cols, cols, 0});
    return r;
}

/// A square region one pixel in from the corner of its parent, so that no row is aligned.
template <class T, unsigned Channels>
race region_race(std::size_t side, image_job::kind what) {
    const std::size_t pitch = (side + 1) * Channels;
    const auto host = random_values<T>((side + 1) * pitch);
    const auto region =
        mk::as_image<Channels>(mk::vector<T>(*host), side + 1, side + 1, pitch).roi(1, 1, side, side);
    std::vector<long double> sums(Channels);
    for (std::size_t row = 1; row <= side; ++row) {
        for (std::size_t at = Channels; at < pitch; ++at) {
            const auto x = double((*host)[row * pitch + at]);
            sums[at % Channels] += what == image_job::sum       ? x
                                   : what == image_job::abs_sum ? std::abs(x)
                                                                : x * x;
        }
    }
    race r{{returning("metakern",
                      [region, what, host] {
                          const auto as_doubles = [](const auto& values) {
                              return std::vector<double>(values.begin(), values.end());
                          };
                          return what == image_job::sum       ? as_doubles(mk::sum(region))
                                 : what == image_job::abs_sum ? as_doubles(mk::abs_sum(region))
                                                              : as_doubles(mk::sqr_sum(region));
                      })},
           close_to({sums.begin(), sums.end()}, std::is_floating_point_v<T> ? 1e-6 : 1e-10),
           double(side * side * Channels * sizeof(T))};
    const element of = std::is_floating_point_v<T> ? element::float32
                       : sizeof(T) == 1            ? element::uint8
                                                   : element::int16;
    add_opencv(r, {what, of, Channels, host->data(), side, side, pitch, 1});
    return r;
}

/// Each reduction gives what the others do not, so each checks its own part of one list.
race one_pass_race(std::size_t count) {
    const auto host = random_values<float>(count);
    const auto v = mk::vector<float>(*host).view();
    std::array<double, 7> right{0, 0, 0, (*host)[0], (*host)[0]};
    for (const double x : *host)
        right = {right[0] + x, right[1] + std::abs(x), right[2] + x * x, std::min(right[3], x),
                 std::max(right[4], x)};
    right[5] = right[0] / double(count);
    right[6] = right[2] / double(count) - right[5] * right[5];
    const auto entrant = [&](const char* name, std::size_t first, auto work) {
        return returning(name, [right, first, work] {
            const auto found = work();
            std::array<double, 7> ratios{1, 1, 1, 1, 1, 1, 1};
            for (std::size_t k = 0; k < found.size(); ++k)
                ratios[first + k] = found[k] / right[first + k];
            return ratios;
        });
    };
    return {{entrant("metakern sum", 0, [v] { return std::array{mk::sum(v)}; }),
             entrant("metakern sums", 0,
                     [v] {
                         const auto s = mk::sums(v);
                         return std::array{s.sum, s.abs_sum, s.sqr_sum};
                     }),
             entrant("metakern minmax", 3,
                     [v] {
                         const auto s = mk::minmax(v);
                         return std::array{s.min, s.max};
                     }),
             entrant("metakern moments", 5,
                     [v] {
                         const auto s = mk::moments(v);
                         return std::array{s.mean, s.variance};
                     })},
            close_to(std::vector<double>(7, 1), 1e-5),
            4.0 * double(count)};
}

race upload_race(std::size_t count) {
    const auto pageable = random_values<float>(count);
    const auto pinned = std::make_shared<mk::pinned_vector<float>>(pageable->begin(), pageable->end());
    const auto target = mk::vector<float>(count).view();
    const auto entrant = [&](const char* name, std::function<void()> upload) {
        return contestant{name, std::move(upload),
                          [target] { return as_bytes(target.to_host().data(), target.size()); },
                          [target] { mk::fill(target, 0); }};
    };
    const auto raw_write = [pinned, buffer = mk::native_buffer(target).buffer] {
        clEnqueueWriteBuffer(mk::native_queue(mk::default_queue()), buffer, CL_TRUE, 0, 4 * pinned->size(),
                             pinned->data(), 0, nullptr, nullptr);
    };
    return {
        {entrant("metakern pinned", [=] { mk::copy(*pinned, target); }),
         entrant("raw pinned write", raw_write),
         entrant("metakern pageable", [=] { mk::copy(*pageable, target); })},
        [pageable](const bytes& result) { return result == as_bytes(pageable->data(), pageable->size()); },
        4.0 * double(count)};
}

} // namespace

void add_matrix_races() {
    using extent = std::pair<std::size_t, std::size_t>;
    const std::size_t count = std::size_t{1} << (on_gpu() ? 28U : 26U);
    const std::size_t side = on_gpu() ? 16383 : 8191;
    std::vector<extent> shapes{{64, count / 64}, {side + 1, side + 1}, {count / 16, 16}};
    for (const std::size_t cols : {3U, 17U, 100U, 1001U, 50021U, 3000017U})
        shapes.emplace_back(count / cols, cols);
    for (const bool of_rows : {true, false}) {
        for (const extent& shape : shapes)
            add_race(fmt::format("{}_means/{}x{}", of_rows ? "row" : "col", shape.first, shape.second),
                     [=] { return means_race(shape.first, shape.second, of_rows); });
    }
    for (const image_job::kind what : {image_job::sum, image_job::abs_sum, image_job::sqr_sum}) {
        const auto name = [&](const char* type) {
            return fmt::format("roi_{0}/{1}/{2}x{2}", std::array{"sum", "abs_sum", "sqr_sum"}[what], type,
                               side);
        };
        add_race(name("uint8"), [=] { return region_race<std::uint8_t, 1>(side, what); });
        add_race(name("3xuint8"), [=] { return region_race<std::uint8_t, 3>(side, what); });
        add_race(name("uint16"), [=] { return region_race<std::uint16_t, 1>(side, what); });
        add_race(name("float"), [=] { return region_race<float, 1>(side, what); });
    }
    add_race("one_pass/float", [=] { return one_pass_race(count); });
    add_race("upload/256MiB", [] { return upload_race(std::size_t{1} << 26U); });
}

} // namespace bench
