// The entry to the reduce skeleton: records the request, and picks the form that suits its shape.

#include "skeletons/reduction.hpp"

#include <cstring>
#include <string>

namespace metakern::detail {
namespace {

using namespace skeleton;

constexpr std::array<std::string_view, 15> names{"reduce", "sum",      "abs_sum", "sqr_sum", "sums",
                                                 "mean",   "variance", "moments", "minimum", "maximum",
                                                 "minmax", "argmin",   "argmax",  "all_of",  "any_of"};

/// The results where every segment is empty.
region reduce_nothing(const reduce_request& request, const queue& on, std::size_t results, void* host) {
    if (results != 0 && request.what >= statistic::mean && request.what <= statistic::argmax)
        fail("the " + std::string(names[std::size_t(request.what)]) +
             " of an empty range is undefined: test empty() first");
    const std::size_t size = request.result.size();
    std::vector<std::byte> values(results * size, std::byte{request.what == statistic::all_of});
    for (std::size_t k = 0; request.init != nullptr && k < results; ++k)
        std::memcpy(&values[k * size], request.init, size);
    if (host != nullptr)
        return std::memcpy(host, values.data(), values.size()), region{};
    region memory = allocate(on, results, size);
    upload(memory, {1, results, results}, size, values.data());
    return memory;
}

} // namespace

region run_reduction(const reduce_request& request, void* host) {
    check_definite(request.extent);
    shape extent = request.extent;
    segments over = request.over;
    // Down columns, each channel is just another column.
    const unsigned channels = over == segments::cols ? 1 : request.channels;
    const std::size_t segment_count = over == segments::whole  ? 1
                                      : over == segments::rows ? extent.rows
                                                               : extent.cols;
    const std::size_t results = segment_count * channels;
    if (over == segments::rows && extent.rows == 1)
        over = segments::whole;

    const bool wants_index = request.what == statistic::argmin || request.what == statistic::argmax;
    if (wants_index && extent.size() == 1 && host != nullptr)
        return std::memset(host, 0, request.result.size()), region{};

    call c;
    fragment op;
    if (request.op != nullptr)
        op = c.record({request.result, request.result},
                      [&](std::span<const handle> x) { return (*request.op)(x[0], x[1]); });
    const bool commutes = request.commutes || (request.op != nullptr && c.commutes(op));
    // Teams cannot keep the order of a whole pitched matrix, so it is read as one row, by division.
    const bool as_one_row = over == segments::whole && !commutes && extent.rows > 1;
    const fragment element = c.record([&](const position& row, const position& col) {
        if (!as_one_row)
            return request.element(row, col);
        const position width = metakern::argument(extent.cols, "width");
        return request.element(col / width, col % width);
    });
    const bool has_order = !commutes || wants_index;
    const traits& found = c.prepare(as_one_row ? shape{1, extent.size()} : extent, overlap::benign,
                                    channels == 1 && !(over == segments::whole && has_order));
    if (extent.size() == 0)
        return reduce_nothing(request, c.on(), results, host);
    if (over == segments::whole)
        c.join_rows();
    else if (found.transposed)
        over = over == segments::rows ? segments::cols : segments::rows;
    if (over == segments::rows && found.extent.rows == 1)
        over = segments::whole;

    region memory = host != nullptr ? region{} : allocate(c.on(), results, request.result.size());
    const any init = request.init != nullptr ? any(argument("init", request.result, request.init)) : any();
    const reduction job{c,
                        names[std::size_t(request.what)],
                        {request.what, element.result, request.result, &op,
                         request.init != nullptr ? &init : nullptr, extent.size() >= vast_count},
                        element,
                        found,
                        {found.extent.rows, found.extent.cols / channels},
                        channels,
                        commutes,
                        over == segments::whole,
                        metakern::argument(extent.size() / results, "count"),
                        host != nullptr ? c.mailbox(request.result, results)
                                        : c.bind("result", memory, request.result)};
    if (over == segments::cols)
        reduce_columns(job);
    else if (c.plan().gpu)
        reduce_rows_on_gpu(job);
    else
        reduce_rows_on_cpu(job);
    if (host != nullptr)
        c.read_mailbox(host, results * request.result.size());
    c.finish();
    return memory;
}

} // namespace metakern::detail
