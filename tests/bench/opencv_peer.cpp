#include "images.hpp"

#include <opencv2/core.hpp>
#include <opencv2/core/ocl.hpp>

#include <memory>

namespace bench {
namespace {

/// OpenCV has no absolute or square sum for each channel, only norms over all. Those do the same work, so
/// they stand in, and for three channels their result is marked wrong.
template <class Image>
contestant entrant(std::string name, const image_job& job, const Image& region) {
    const auto numbers = std::make_shared<std::vector<double>>();
    const auto means = std::make_shared<Image>();
    const auto run = [=] {
        if (job.what == image_job::sum) {
            const cv::Scalar total = cv::sum(region);
            numbers->assign(total.val, total.val + job.channels);
        } else if (job.what < image_job::row_means) {
            *numbers = {cv::norm(region, job.what == image_job::abs_sum ? cv::NORM_L1 : cv::NORM_L2SQR)};
        } else {
            cv::reduce(region, *means, job.what == image_job::row_means ? 1 : 0, cv::REDUCE_AVG);
            cv::ocl::finish();
        }
    };
    const auto result = [=] {
        if (job.what >= image_job::row_means)
            means->reshape(1, 1).convertTo(*numbers, CV_64F);
        return as_bytes(numbers->data(), numbers->size());
    };
    return {std::move(name), run, result};
}

} // namespace

std::vector<contestant> opencv_peers(const image_job& job, bool with_native) {
    if (with_native) // OpenCV ignores CPU devices unless told
        setenv("OPENCV_OPENCL_DEVICE", ":CPU:0", 0);
    const int depth = job.of == element::uint8 ? CV_8U : job.of == element::int16 ? CV_16U : CV_32F;
    const cv::Mat parent(int(job.rows + job.margin), int(job.pitch / job.channels),
                         CV_MAKETYPE(depth, int(job.channels)), job.data);
    const cv::Rect window(int(job.margin), int(job.margin), int(job.cols), int(job.rows));
    std::vector<contestant> peers;
    if (cv::ocl::useOpenCL()) {
        cv::UMat on_device;
        parent.copyTo(on_device);
        peers.push_back(entrant("OpenCV OpenCL", job, on_device(window)));
    }
    if (with_native)
        peers.push_back(entrant("OpenCV native", job, parent(window)));
    return peers;
}

} // namespace bench
