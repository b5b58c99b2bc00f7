#include "journal.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <system_error>

namespace bench {

journal& the_journal() {
    static void* const shared =
        mmap(nullptr, sizeof(journal), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        throw std::bad_alloc();
    return *static_cast<journal*>(shared);
}

void supervise() {
    journal& log = the_journal();
    for (;;) {
        const pid_t child = fork();
        if (child == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            return;
        }
        int status = 0;
        if (child < 0 || waitpid(child, &status, 0) < 0)
            throw std::system_error(errno, std::generic_category(), "cannot run the races");
        const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        if (!log.racing || signal == SIGINT || signal == SIGTERM || signal == SIGPIPE)
            std::exit(signal == 0 ? WEXITSTATUS(status) : 128 + signal);
        journal::entry& entry = log.entries[log.finished];
        journal::lane& lane = entry.lanes[entry.running];
        fmt::print("{:60} {:18} FAILED{}\n", entry.name.data(), lane.name.data(),
                   signal == 0 ? "" : fmt::format(" with signal {}", signal));
        std::fflush(stdout);
        lane.failed = true;
        log.anything_wrong |=
            entry.running == 0 || std::string_view(lane.name.data()).starts_with("metakern");
        log.finished += entry.running == 0 ? 1 : 0;
        log.racing = false;
        entry.running = 0;
    }
}

const journal::entry& run_once(const std::string& name, const std::function<void(journal::entry&)>& run) {
    static std::size_t reached = 0;
    journal& log = the_journal();
    journal::entry& entry = log.entries.at(reached++);
    if (reached > log.finished) {
        name.copy(entry.name.data(), entry.name.size() - 1);
        std::fflush(stdout);
        log.racing = true;
        try {
            run(entry);
        } catch (const std::exception& failure) {
            fmt::print(stderr, "{}\n", failure.what());
            std::_Exit(1);
        }
        log.racing = false;
        ++log.finished;
    }
    return entry;
}

} // namespace bench
