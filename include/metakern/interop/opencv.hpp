#pragma once

/// @file
/// OpenCV's images, regions of interest included. Keep the image alive while its view is in use.

#include <metakern/interop/opencl.hpp>
#include <metakern/matrix.hpp>

#include <opencv2/core.hpp>
#include <opencv2/core/ocl.hpp>

namespace metakern {

/// A cv::Mat as an algorithm's operand. A device that shares the host's memory uses it in place.
template <class T, unsigned Channels>
class mat_view : public view_base<mat_view<T, Channels>, T, 2, Channels> {
public:
    /// Shares the pixels of `image`, and does not check their type; adopt() does.
    explicit mat_view(const cv::Mat& image)
        : image_(image),
          scalars_(image_.ptr<T>(),
                   image.empty() ? 0 : (rows() - 1) * pitch() + cols() * std::size_t(image.channels())) {}
    METAKERN_ASSIGNS_ELEMENTS(mat_view)

    /// The height in pixels.
    [[nodiscard]] std::size_t rows() const { return std::size_t(image_.rows); }
    /// The width in pixels.
    [[nodiscard]] std::size_t cols() const { return std::size_t(image_.cols); }
    /// Scalars from the start of one row to the next.
    [[nodiscard]] std::size_t pitch() const { return image_.step[0] / sizeof(T); }
    /// @{ Records an access to a scalar: `col` counts scalars, not pixels. See view_base.
    [[nodiscard]] val<T> load(const position& row, const position& col) const {
        return scalars_.load(row * argument(pitch(), "pitch") + col);
    }
    void store(const position& row, const position& col, const val<T>& x) const {
        scalars_.store(row * argument(pitch(), "pitch") + col, x);
    }
    /// @}

private:
    cv::Mat image_;
    host_view<T> scalars_;
};

namespace detail {

template <class T, unsigned Channels, class Image>
void check_image(const Image& image) {
    const int wanted = CV_MAKETYPE(cv::traits::Depth<T>::value, Channels == 0 ? 1 : int(Channels));
    if (image.dims > 2 || image.type() != wanted)
        fail("the image is " + cv::typeToString(image.type()) + " in " + std::to_string(image.dims) +
             " dimensions, and the view asks for " + cv::typeToString(wanted) +
             " in 2: give adopt<T, Channels> the image's type");
}

} // namespace detail

/// A queue that enqueues on the one that OpenCV uses on this thread.
inline queue opencv_queue() {
    if (!cv::ocl::useOpenCL())
        detail::fail("OpenCV has no OpenCL device: for a CPU, set OPENCV_OPENCL_DEVICE=:CPU:0");
    return adopt(static_cast<_cl_command_queue*>(cv::ocl::Queue::getDefault().ptr()));
}

/// Your image as a matrix or, with Channels, as an image. Adopt it again after OpenCV has brought it to the
/// host.
template <number T, unsigned Channels = 0>
matrix_view<T, Channels> adopt(const queue& on, const cv::UMat& yours) {
    if (yours.empty())
        return {{}, 0, 0, 0};
    detail::check_image<T, Channels>(yours);
    const vector_view<T> all = adopt<T>(on, static_cast<_cl_mem*>(yours.handle(cv::ACCESS_RW)));
    const std::size_t first = yours.offset / sizeof(T);
    return {all.memory().part(first, all.size() - first), std::size_t(yours.rows), std::size_t(yours.cols),
            yours.step[0] / sizeof(T)};
}

/// Your host image as a matrix or, with Channels, as an image.
template <number T, unsigned Channels = 0>
mat_view<T, Channels> adopt(const cv::Mat& yours) {
    detail::check_image<T, Channels>(yours);
    return mat_view<T, Channels>(yours);
}

} // namespace metakern
