#pragma once

// Keeps a run alive when a contestant throws or crashes. Either can leave a driver unusable, so the races run
// in a child process, which is started again without that contestant in that race.

#include <array>
#include <cstddef>
#include <functional>
#include <string>

namespace bench {

/// What outlives a child. It starts as zeros.
struct journal {
    struct lane {
        std::array<char, 48> name;
        double seconds; ///< 0 if it did not finish
        bool failed;
    };
    struct entry {
        std::array<char, 128> name;
        std::array<lane, 8> lanes;
        /// The lane to blame if the child dies.
        std::size_t running;
        double traffic;
    };

    std::array<entry, 16384> entries;
    std::size_t finished;
    bool racing;
    bool anything_wrong;
    double bandwidth;
};

journal& the_journal();

/// Returns only in a child. Call it before any thread or driver starts.
void supervise();

/// The next race's entry, which `run` fills unless an earlier child has finished with it.
const journal::entry& run_once(const std::string& name, const std::function<void(journal::entry&)>& run);

} // namespace bench
