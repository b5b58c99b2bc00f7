#pragma once

#include "contestant.hpp"
#include "elements.hpp"

namespace bench {

/// A reduction of the `rows` x `cols` pixels that lie `margin` rows and columns in from the corner of `data`.
/// Its 16-bit elements are unsigned.
struct image_job {
    enum kind { sum, abs_sum, sqr_sum, row_means, col_means } what;
    element of;
    unsigned channels;
    void* data;
    std::size_t rows, cols, pitch, margin;
};

/// OpenCV through OpenCL and, if asked, natively. Their results are doubles.
std::vector<contestant> opencv_peers(const image_job& job, bool with_native);

} // namespace bench
