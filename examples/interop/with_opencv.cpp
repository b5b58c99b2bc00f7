// Sums and updates of regions of OpenCV's images, on the host and on the device.

#include "../example.hpp"

#include <metakern/interop/opencv.hpp>

void example(const std::vector<std::string>& /*arguments*/) {
    if (mk::gpu_count() == 0)
        setenv("OPENCV_OPENCL_DEVICE", ":CPU:0", 0);
    cv::Mat image(60, 81, CV_8UC3);
    cv::randu(image, 0, 200);
    const cv::Rect window(3, 5, 41, 30);
    const cv::Scalar sums = cv::sum(image(window));
    cv::Mat expected = image.clone();
    expected(window) += cv::Scalar::all(50);

    cv::UMat on_device;
    image.copyTo(on_device);
    auto region = mk::adopt<std::uint8_t, 3>(mk::opencv_queue(), on_device(window));
    expect_close("cv::UMat sums", mk::sum(region), std::span(sums.val, 3));
    region += 50;

    auto host_region = mk::adopt<std::uint8_t, 3>(image(window));
    expect_close("cv::Mat sums", mk::sum(host_region), std::span(sums.val, 3));
    host_region += 50;
    expect_close("updates",
                 std::array{cv::norm(on_device.getMat(cv::ACCESS_READ), expected), cv::norm(image, expected)},
                 std::array{0, 0});
}
