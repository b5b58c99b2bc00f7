#pragma once

#include <optional>
#include <string>

namespace metakern::detail {

/// The environment's switches that every call consults. They are read once.
struct settings {
    bool check_bounds = false;
    std::optional<bool> gpu_schedule;
    std::string dump_folder;
    std::string trace_file;

    static const settings& get();
};

/// The variable's value; empty where it is not set.
std::string environment(const char* name);

/// Reads 1, on, true, yes and their opposites. Throws for anything else.
bool environment_switch(const char* name, bool otherwise);

} // namespace metakern::detail
