#include "runtime/staging.hpp"

#include "runtime/pinned.hpp"
#include "runtime/timeline.hpp"

#include <algorithm>
#include <cstring>
#include <future>
#include <thread>

namespace metakern::detail {
namespace {

/// Threads copy pieces of this size. The driver moves a batch of them at once, since each of its calls is
/// dear.
constexpr std::size_t piece_bytes = std::size_t{512} << 10U;
constexpr std::size_t batch_bytes = std::size_t{8} << 20U;
/// Another thread starts only while this much is left, which takes longer to copy than the thread to start.
constexpr std::size_t least_shared_bytes = std::size_t{6} << 20U;
constexpr unsigned max_threads = 8;
/// Below this, the threads start too late to beat the driver.
constexpr std::size_t least_staged_bytes = std::size_t{20} << 20U;

/// Batches pass through the two halves of the queue's pinned memory in turn, so that threads copy in one
/// while the driver works on the other.
class relay {
public:
    using step = function_ref<cl_int(std::size_t first, std::size_t count, std::byte* pinned)>;

    /// Each batch is filled, copied piece by piece, and drained.
    relay(queue_state& on, std::size_t bytes, step fill, step copy, step drain)
        : lock_(on.staging_mutex), bytes_(bytes), fill_(fill), copy_(copy), drain_(drain) {
        if (on.staging.host == nullptr)
            on.staging = make_pinned(on, 2 * batch_bytes);
        pinned_ = on.staging.host;
        status_ = on.handle.finish(); // or else the threads would spin until earlier kernels end
    }

    /// Returns the error of a step, after which no step has run.
    cl_int run(std::string_view name) {
        const auto start = timeline::clock::now();
        work(std::min(max_threads, std::thread::hardware_concurrency()));
        timeline::host_span("copy", name, start);
        return status_;
    }

private:
    struct half {
        std::atomic<std::size_t> filled = 0, drained = 0; ///< batches
        std::atomic<std::size_t> copied = 0;              ///< bytes of the present one
    };

    static void wait_for(const std::atomic<std::size_t>& count, std::size_t least) {
        while (count < least)
            std::this_thread::yield();
    }

    void take(step what, std::size_t first, std::size_t count, std::byte* pinned) {
        if (const cl_int status = status_ == CL_SUCCESS ? what(first, count, pinned) : CL_SUCCESS;
            status != CL_SUCCESS)
            status_ = status;
    }

    void work(unsigned threads) {
        std::future<void> others;
        if (threads > 1 && next_ + least_shared_bytes <= bytes_)
            others = std::async([&] { work(threads - 1); });
        for (std::size_t first = 0; (first = next_.fetch_add(piece_bytes)) < bytes_;) {
            const std::size_t batch = first / batch_bytes;
            const std::size_t start = batch * batch_bytes;
            const std::size_t length = std::min(batch_bytes, bytes_ - start);
            half& own = halves_[batch % 2];
            std::byte* const pinned = pinned_ + batch % 2 * batch_bytes;
            if (first == start) {
                wait_for(own.drained, batch / 2);
                take(fill_, start, length, pinned);
                ++own.filled;
            }
            wait_for(own.filled, batch / 2 + 1);
            const std::size_t count = std::min(piece_bytes, bytes_ - first);
            take(copy_, first, count, pinned + (first - start));
            if ((own.copied += count) == length) {
                take(drain_, start, length, pinned);
                own.copied = 0;
                ++own.drained;
            }
        }
    }

    std::lock_guard<std::mutex> lock_;
    std::size_t bytes_;
    step fill_, copy_, drain_;
    std::byte* pinned_;
    std::array<half, 2> halves_;
    std::atomic<std::size_t> next_ = 0;
    std::atomic<cl_int> status_ = CL_SUCCESS;
};

constexpr auto nothing = [](std::size_t /*first*/, std::size_t /*count*/, std::byte* /*pinned*/) {
    return CL_SUCCESS;
};

} // namespace

bool staging_pays(const queue_state& on, const void* host, std::size_t bytes) {
    return bytes >= least_staged_bytes && !on.context->device.info.shares_host_memory && !is_pinned(host);
}

cl_int write_staged(queue_state& on, const cl::Buffer& target, std::size_t offset, std::size_t bytes,
                    const std::byte* host) {
    const auto copy = [&](std::size_t first, std::size_t count, std::byte* pinned) {
        return std::memcpy(pinned, host + first, count), CL_SUCCESS;
    };
    const auto send = [&](std::size_t first, std::size_t count, std::byte* pinned) {
        return on.handle.enqueueWriteBuffer(target, CL_TRUE, offset + first, count, pinned);
    };
    return relay(on, bytes, nothing, copy, send).run("upload");
}

cl_int read_staged(queue_state& on, const cl::Buffer& source, std::size_t offset, std::size_t bytes,
                   std::byte* host) {
    const auto fetch = [&](std::size_t first, std::size_t count, std::byte* pinned) {
        return on.handle.enqueueReadBuffer(source, CL_TRUE, offset + first, count, pinned);
    };
    const auto copy = [&](std::size_t first, std::size_t count, std::byte* pinned) {
        return std::memcpy(host + first, pinned, count), CL_SUCCESS;
    };
    return relay(on, bytes, fetch, copy, nothing).run("download");
}

} // namespace metakern::detail
