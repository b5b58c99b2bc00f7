// source_of() and kernels_of().

#include "launch/launcher.hpp"

#include <metakern/inspect.hpp>

#include <algorithm>

namespace metakern::detail {
namespace {

class watcher;
thread_local watcher* innermost = nullptr;

class watcher {
public:
    watcher() : outer(std::exchange(innermost, this)) {}
    watcher(const watcher&) = delete;
    watcher& operator=(const watcher&) = delete;
    ~watcher() { innermost = outer; }

    watcher* outer;
    std::vector<std::shared_ptr<launchable>> seen;
};

} // namespace

bool launches_are_watched() {
    return innermost != nullptr;
}

void report_launch(const std::shared_ptr<launchable>& kernel) {
    const auto same = [&](const std::shared_ptr<launchable>& other) {
        return other->program == kernel->program && other->printed.name == kernel->printed.name;
    };
    for (watcher* w = innermost; w != nullptr; w = w->outer) {
        if (std::none_of(w->seen.begin(), w->seen.end(), same))
            w->seen.push_back(kernel);
    }
}

std::vector<built_kernel> watch_launches(function_ref<void()> work, bool with_binaries) {
    watcher watching;
    work();
    if (with_binaries)
        flush_cache(); // some drivers freeze a binary when it is first asked for
    std::vector<built_kernel> kernels;
    for (const auto& k : watching.seen)
        kernels.push_back({k->printed.name, k->printed.source, k->printed.annotated(), k->program->entry.log,
                           with_binaries ? k->program->binary() : ""});
    return kernels;
}

} // namespace metakern::detail
