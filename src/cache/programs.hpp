#pragma once

// From source to a built program: memory first, then the disk, then the driver's compiler.

#include "cache/bounded_table.hpp"
#include "cache/disk_store.hpp"
#include "runtime/state.hpp"

#include <future>

namespace metakern::detail {

/// A context keeps this many programs in memory, and as many kernels by their tapes.
inline constexpr std::size_t max_programs_in_memory = 512;

struct program_source {
    std::string_view name;
    std::string_view text;
    std::string_view options;
    std::span<const place> line_places; ///< for a generated program
    place where;                        ///< for a hand-written one
    bool wants_signatures = false;
};

struct built_program {
    cl::Program handle;
    cache_entry entry; ///< less the binary
    cache_settings destination;
    std::atomic<bool> unsaved = false;
    cl::CommandQueue last_queue; ///< for device_state::runs_kernels_singly; guarded by the context's lock

    [[nodiscard]] std::string binary() const;
};

class program_table {
public:
    /// Builds a program once, however many threads ask. Different programs build at the same time.
    std::shared_ptr<built_program> get(const context_state& context, const program_source& source);

private:
    std::mutex mutex_;
    bounded_table<std::shared_future<std::shared_ptr<built_program>>> programs_{max_programs_in_memory};
};

/// Saves the program, on another thread, once `first_launch` has run: only then does the binary hold the code
/// that some drivers make at launch, and asking for it can take as long as a build.
void save_after(std::shared_ptr<built_program> program, cl::Event first_launch);

} // namespace metakern::detail
