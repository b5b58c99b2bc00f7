// A program that the process tests start. It plays the scenario that its argument names, and prints the
// library's counts or the error. A wrong result exits with status 2.

#include <metakern/interop/opencl.hpp>
#include <metakern/metakern.hpp>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <malloc.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <thread>

namespace mk = metakern;

/// Stands in for the C library's, so that the disk can fill, or the writer die, in the middle of a cache
/// entry.
extern "C" ssize_t write(int fd, const void* bytes, size_t count) {
    const char* fault = std::getenv("DISK_FAULT");
    std::error_code ignored;
    if (fault == nullptr || std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(fd), ignored)
                                    .string()
                                    .find(".mkdraft") == std::string::npos)
        return syscall(SYS_write, fd, bytes, count);
    syscall(SYS_write, fd, bytes, count / 2);
    if (std::string_view(fault) == "kill")
        kill(getpid(), SIGKILL);
    errno = ENOSPC;
    return -1;
}

namespace {

std::string detail;

void expect(bool holds, int line = __builtin_LINE()) {
    if (!holds) {
        std::printf("wrong at line %d\n", line);
        std::fflush(stdout);
        _exit(2);
    }
}

void sum_on(const mk::queue& q) {
    expect(mk::sum(mk::vector<int>(q, {1, 2, 3})) == 6);
}

/// Each number makes another kernel.
void add_literal(int k) {
    expect((mk::vector<int>{1} + mk::literal(k)).at(0) == k + 1);
}

void on_threads(int count, const std::function<void(int)>& work) {
    std::vector<std::jthread> threads;
    threads.reserve(std::size_t(count));
    for (int k = 0; k < count; ++k)
        threads.emplace_back(work, k);
}

void many_threads() {
    mk::vector<int> shared(std::vector<int>(100000));
    on_threads(8, [&](int k) {
        const mk::queue q = k % 2 == 0 ? mk::default_queue() : mk::queue(mk::default_device());
        for (std::size_t round = 0; round < 200; ++round) {
            const std::size_t size = 1 + round * 499 * std::size_t(k + 1);
            expect(mk::sum(mk::vector<int>(q, size, k)) == std::int64_t(size) * k);
            mk::transform(q, shared, shared, [](auto x) { return x + 1; });
        }
    });
    expect(shared.to_host() == std::vector<int>(100000, 1600));
}

cl_context context_of_two() {
    const std::array ids{mk::native_device(mk::devices().at(0)), mk::native_device(mk::devices().at(1))};
    return clCreateContext(nullptr, 2, ids.data(), nullptr, nullptr, nullptr);
}

void two_devices() {
    cl_context context = context_of_two();
    const mk::queue second = mk::adopt(context, mk::native_device(mk::devices()[1]));
    const mk::queue first = mk::adopt(context, mk::native_device(mk::devices()[0]));
    clReleaseContext(context);
    sum_on(second);
    sum_on(first);
    const mk::vector<int> a(first, {1, 2});
    mk::vector<int> b(mk::shared_queue(mk::devices()[1]), 2);
    mk::copy(a, b);
    expect(b.to_host() == std::vector{1, 2});
    try {
        mk::add(a, b, b);
        expect(false);
    } catch (const mk::error& failure) {
        std::puts(failure.what());
    }
}

void dropped_context() {
    cl_context context = nullptr;
    {
        const mk::queue q(mk::default_device());
        context = mk::native_context(q);
        clRetainContext(context);
        sum_on(q);
    }
    mk::flush_cache();
    // The driver lets go of its own references on its own threads.
    cl_uint references = 0;
    for (int tries = 0; tries < 1000 && references != 1; ++tries, usleep(1000))
        clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof references, &references, nullptr);
    expect(references == 1);
    clReleaseContext(context);
}

void million_calls() {
    mk::vector<int> v(std::vector<int>(16));
    const auto heap_after = [&](int calls) {
        for (int k = 0; k < calls; k += 2) {
            v = mk::vector<int>(v ^ k);
            expect(mk::any_of(v != -1));
        }
        mk::flush_cache();
        return mallinfo2().uordblks;
    };
    const std::size_t before = heap_after(1000);
    expect(heap_after(1'000'000) < before + 100'000);
}

void out_of_memory() {
    mk::vector<int> kept{1, 2, 3};
    std::vector<mk::vector<int>> hoard;
    try {
        while (hoard.size() < 100)
            hoard.emplace_back(std::size_t{1} << 20U, mk::uninitialized);
        expect(false);
    } catch (const mk::opencl_error& failure) {
        std::puts(failure.what());
    }
    hoard.clear();
    const mk::vector<int> large(std::size_t{3} << 20U); // fits only if the pool gives back what it keeps
    expect(mk::sum(kept) == 6);
}

struct sums_when_destroyed {
    sums_when_destroyed() = default;
    sums_when_destroyed(const sums_when_destroyed&) = delete;
    sums_when_destroyed& operator=(const sums_when_destroyed&) = delete;
    ~sums_when_destroyed() { // NOLINT(bugprone-exception-escape)
        if (!data.empty())
            expect(mk::sum(data) == 6);
    }
    mk::vector<int> data;
};

sums_when_destroyed before_main;
const bool used_before_main = std::getenv("BEFORE_MAIN") != nullptr && (sum_on(mk::default_queue()), true);

void lifetimes() {
    expect(used_before_main);
    before_main.data = {1, 2, 3};
    const auto with_thread_local = [](int /*thread*/) {
        thread_local sums_when_destroyed own;
        own.data = {1, 2, 3};
        expect(mk::sum(own.data) == 6);
    };
    on_threads(2, with_thread_local);
    with_thread_local(0);
}

/// `detail` is a number that no cache has seen, so that the driver is still compiling when the process ends.
void leave_work_queued() {
    static mk::vector<float> v(std::size_t{1} << 22U);
    for (int k = 0; k < 20; ++k)
        v = mk::sin(v) + mk::literal(std::stoi(detail));
}

void out_of_bounds() {
    mk::vector<int> whole{1, 2, 3, 4};
    const mk::kernel overrun("overrun", [](mk::span<int> x) { x[mk::global_id()] = 9; });
    std::printf("line %d\n", __LINE__ - 1);
    try {
        overrun(mk::grid(3), whole.slice(0, 2));
    } catch (const mk::error& failure) {
        std::puts(failure.what());
    }
    expect(whole.to_host() == std::vector{9, 9, 3, 4});
    expect(mk::sum(whole) == 25);
}

void from_file() {
    mk::vector<int> out(1);
    const mk::defines macros =
        std::getenv("OPTION") == nullptr ? mk::defines() : mk::defines().option(std::getenv("OPTION"));
    const mk::program_kernel set = mk::program::from_file(detail, macros).kernel("set");
    set(mk::grid(1), out);
    std::printf("value %d\n", out.at(0));
    try {
        set(mk::grid(1), mk::vector<float>(1));
    } catch (const mk::error& failure) {
        std::puts(failure.what());
    }
}

void without_doubles() {
    const mk::vector<float> tenths(10'000'000, 0.1F);
    expect(std::abs(mk::sum(tenths) - 1'000'000.015) <= 1);
    const auto alternating =
        mk::map(mk::counting<int>(10'000'000), [](auto i) { return 10000.0F + i % 2 * 2; });
    expect(std::abs(mk::variance(alternating) - 1) <= 1e-4);
    expect(mk::add<float>(std::vector{1.5}, std::vector{2.0}) == std::vector{3.5});
    mk::sum(tenths * 2.0);
}

/// Root may write anywhere, so it becomes another user first.
void unprivileged_sum() {
    expect(geteuid() != 0 || setuid(65534) == 0);
    sum_on(mk::default_queue());
}

} // namespace

int main(int argc, char** argv) try {
    const std::map<std::string_view, std::function<void()>> scenarios{
        {"sum", [] { sum_on(mk::default_queue()); }},
        {"unprivileged_sum", unprivileged_sum},
        {"literal", [] { add_literal(std::stoi(detail)); }},
        {"literals", [] { add_literal(1), add_literal(2), add_literal(3); }},
        {"two_builds", [] { on_threads(2, add_literal); }},
        {"then_release", [] { add_literal(1), add_literal(1), std::ofstream(std::getenv("RELEASE_FILE")); }},
        {"many_threads", many_threads},
        {"two_devices", two_devices},
        {"dropped_context", dropped_context},
        {"million_calls", million_calls},
        {"out_of_memory", out_of_memory},
        {"lifetimes", lifetimes},
        {"work_queued", leave_work_queued},
        {"exit_on_thread", [] { on_threads(1, [](int) { leave_work_queued(), std::exit(0); }); }},
        {"out_of_bounds", out_of_bounds},
        {"file", from_file},
        {"without_doubles", without_doubles},
    };
    detail = argc > 2 ? argv[2] : "";
    scenarios.at(argv[1])();
    std::printf("builds=%d hits=%d\n", int(mk::stats().builds), int(mk::stats().disk_hits));
} catch (const std::exception& failure) {
    std::printf("error: %s\n", failure.what());
    return 1;
}
