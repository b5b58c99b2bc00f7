#include "runtime/staging.hpp"

#include "runtime/pinned.hpp"
#include "runtime/timeline.hpp"

#include <algorithm>
#include <cstring>
#include <future>
#include <thread>

namespace metakern::detail {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{2} << 20U;
constexpr std::size_t max_threads = 8;

/// Calls `move(first, count, pinned)` for each chunk of the bytes, and returns an error that it gave, if any.
template <class Move>
cl_int in_chunks(queue_state& on, std::size_t bytes, std::string_view name, const Move& move) {
    const auto start = timeline::clock::now();
    const std::lock_guard lock(on.staging_mutex);
    if (on.staging.host == nullptr)
        on.staging = make_pinned(on, max_threads * chunk_bytes);
    std::atomic<std::size_t> next = 0;
    const auto work = [&](std::size_t thread) {
        cl_int status = CL_SUCCESS;
        for (std::size_t first = 0; status == CL_SUCCESS && (first = next.fetch_add(chunk_bytes)) < bytes;)
            status =
                move(first, std::min(chunk_bytes, bytes - first), on.staging.host + thread * chunk_bytes);
        return status;
    };
    const std::size_t threads = std::min<std::size_t>(max_threads, std::thread::hardware_concurrency());
    std::vector<std::future<cl_int>> others;
    for (std::size_t thread = 1; thread < threads; ++thread)
        others.push_back(std::async(work, thread));
    cl_int status = work(0);
    for (std::future<cl_int>& other : others)
        status = std::min(status, other.get());
    timeline::host_span("copy", name, start);
    return status;
}

} // namespace

bool staging_pays(const queue_state& on, const void* host, std::size_t bytes) {
    return bytes >= max_threads * chunk_bytes && !on.context->device.info.shares_host_memory &&
           !is_pinned(host);
}

cl_int write_staged(queue_state& on, const cl::Buffer& target, std::size_t offset, std::size_t bytes,
                    const std::byte* host) {
    return in_chunks(on, bytes, "upload", [&](std::size_t first, std::size_t count, std::byte* pinned) {
        std::memcpy(pinned, host + first, count);
        return on.handle.enqueueWriteBuffer(target, CL_TRUE, offset + first, count, pinned);
    });
}

cl_int read_staged(queue_state& on, const cl::Buffer& source, std::size_t offset, std::size_t bytes,
                   std::byte* host) {
    return in_chunks(on, bytes, "download", [&](std::size_t first, std::size_t count, std::byte* pinned) {
        const cl_int status = on.handle.enqueueReadBuffer(source, CL_TRUE, offset + first, count, pinned);
        if (status == CL_SUCCESS)
            std::memcpy(host + first, pinned, count);
        return status;
    });
}

} // namespace metakern::detail
