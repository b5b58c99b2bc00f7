// The thread that writes cache entries. It runs only while there is one to write.

#include "cache/programs.hpp"
#include "runtime/timeline.hpp"

#include <metakern/inspect.hpp>

#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <thread>

namespace metakern::detail {
namespace {

struct job {
    std::shared_ptr<built_program> program;
    cl::Event first_launch;
};

void save(const job& next) {
    if (next.first_launch.wait() != CL_SUCCESS)
        return;
    const auto start = timeline::clock::now();
    cache_entry entry = next.program->entry;
    entry.binary = next.program->binary();
    const disk_store store(next.program->destination.folder);
    if (!entry.binary.empty())
        store.save(entry);
    store.prune(next.program->destination.max_bytes);
    timeline::host_span("save", entry.name, start);
}

class saver {
public:
    void add(job next) {
        const std::lock_guard lock(mutex_);
        if (jobs_.empty()) {
            if (worker_.joinable())
                worker_.join();
            worker_ = std::thread([this] { work(); });
        }
        jobs_.push_back(std::move(next));
        ++added_;
    }

    /// Waits for the jobs added so far.
    void drain() {
        if (owner_ != getpid())
            return;
        std::unique_lock lock(mutex_);
        progress_.wait(lock, [this, wanted = added_] { return added_ - jobs_.size() >= wanted; });
        if (jobs_.empty() && worker_.joinable())
            worker_.join();
    }

private:
    void work() {
        std::unique_lock lock(mutex_);
        while (!jobs_.empty()) {
            {
                const job next = std::move(jobs_.front()); // its place stays, to show that the worker runs
                lock.unlock();
                try {
                    save(next);
                } catch (const std::exception&) { // an entry that is not saved is built again next time
                }
            }
            lock.lock();
            jobs_.pop_front();
            progress_.notify_all();
        }
    }

    std::mutex mutex_;
    std::condition_variable progress_;
    std::deque<job> jobs_;
    std::size_t added_ = 0;
    std::thread worker_;
    pid_t owner_ = getpid();
};

saver& the_saver() {
    static auto& one = *new saver;
    return one;
}

} // namespace

void save_after(std::shared_ptr<built_program> program, cl::Event first_launch) {
    the_saver().add({std::move(program), std::move(first_launch)});
    if (is_exiting())
        the_saver().drain();
    else
        drain_at_exit([] { the_saver().drain(); });
}

} // namespace metakern::detail

void metakern::flush_cache() {
    detail::the_saver().drain();
}
