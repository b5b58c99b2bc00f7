#include "runtime/timeline.hpp"

#include "ir/raise.hpp"
#include "runtime/json.hpp"
#include "runtime/settings.hpp"
#include "runtime/state.hpp"

#include <unistd.h>

#include <deque>
#include <fstream>

namespace metakern::detail::timeline {
namespace {

struct pending_command {
    std::string category, name, track;
    cl::Event event;
    clock::time_point enqueued;
};

class writer {
public:
    writer() : file_(settings::get().trace_file) {
        if (!file_)
            raise(
                "METAKERN_TRACE names \"{}\", which cannot be written: choose a file in a folder that exists",
                settings::get().trace_file);
        file_ << "[\n]\n" << std::flush;
    }

    /// Writes over the closing bracket, so that the file is whole after every event.
    void write(std::string_view category, std::string_view name, const std::string& track,
               clock::time_point start, clock::duration length) {
        const auto [known, is_new] = tracks_.try_emplace(track, tracks_.size());
        if (is_new)
            append(fmt::format(R"({{"name":"thread_name","ph":"M","pid":{},"tid":{},"args":{{"name":{}}}}})",
                               getpid(), known->second, json_string(track)));
        using micros = std::chrono::duration<double, std::micro>;
        append(fmt::format(R"({{"name":{},"cat":"{}","ph":"X","ts":{:.3f},"dur":{:.3f},"pid":{},"tid":{}}})",
                           json_string(name), category, micros(start.time_since_epoch()).count(),
                           micros(length).count(), getpid(), known->second));
    }

    void write_finished(bool wait) {
        for (; !pending.empty(); pending.pop_front()) {
            const pending_command& c = pending.front();
            if (wait)
                c.event.wait();
            else if (c.event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE)
                break;
            // A queue that the user made may keep no times. Its commands then show where they were enqueued.
            cl_ulong queued = 0;
            cl_ulong start = 0;
            cl_ulong end = 0;
            c.event.getProfilingInfo(CL_PROFILING_COMMAND_QUEUED, &queued);
            c.event.getProfilingInfo(CL_PROFILING_COMMAND_START, &start);
            c.event.getProfilingInfo(CL_PROFILING_COMMAND_END, &end);
            write(c.category, c.name, c.track, c.enqueued + std::chrono::nanoseconds(start - queued),
                  std::chrono::nanoseconds(end - start));
        }
    }

    std::mutex mutex;
    std::deque<pending_command> pending;

private:
    void append(const std::string& event) {
        file_.seekp(-3, std::ios::cur);
        file_ << (std::exchange(is_empty_, false) ? "\n" : ",\n") << event << "\n]\n" << std::flush;
    }

    std::ofstream file_;
    std::map<std::string, std::size_t> tracks_;
    bool is_empty_ = true;
};

std::atomic<bool> started = false;

writer& output() {
    static auto& one = *new writer;
    started = true;
    return one;
}

} // namespace

bool is_on() {
    return !settings::get().trace_file.empty();
}

void host_span(std::string_view category, std::string_view name, clock::time_point start) {
    if (!is_on())
        return;
    const clock::duration length = clock::now() - start;
    const std::lock_guard lock(output().mutex);
    output().write(category, name, fmt::format("host thread {}", gettid()), start, length);
}

void command(std::string_view category, std::string_view name, const queue_state& on,
             const cl::Event& event) {
    if (!is_on() || event() == nullptr)
        return;
    const std::string track =
        fmt::format("{}, queue {}", on.context->device.info.name, static_cast<const void*>(&on));
    const std::lock_guard lock(output().mutex);
    output().pending.push_back({std::string(category), std::string(name), track, event, clock::now()});
    output().write_finished(is_exiting());
}

void flush() {
    if (!started)
        return;
    const std::lock_guard lock(output().mutex);
    output().write_finished(true);
}

} // namespace metakern::detail::timeline
