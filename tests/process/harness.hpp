#pragma once

// Starts real processes on a cache folder of their own.

#include "../support.hpp"

#include <sys/wait.h>

#include <map>

namespace fs = std::filesystem;

struct outcome {
    int status; ///< the exit status, or 128 plus the signal
    std::string output;
};

inline std::string shell_quoted(std::string_view word) {
    std::string quoted = "'";
    for (const char c : word)
        quoted += c == '\'' ? "'\\''" : std::string(1, c);
    return quoted + "'";
}

class running {
public:
    explicit running(const std::string& command) : pipe_(popen(command.c_str(), "r")) {}

    outcome wait() {
        std::string output;
        for (int c = 0; (c = std::fgetc(pipe_)) != EOF;)
            output += char(c);
        const int status = pclose(pipe_);
        return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), output};
    }

private:
    FILE* pipe_;
};

class sandbox {
public:
    /// A variable set to "" is removed.
    using variables = std::map<std::string, std::string>;

    [[nodiscard]] running start(const std::string& program, const std::vector<std::string>& arguments,
                                variables extra = {}) const {
        extra.insert(environment.begin(), environment.end());
        std::string unset;
        std::string set;
        for (const auto& [name, value] : extra)
            (value.empty() ? unset : set) +=
                value.empty() ? " -u " + name : " " + name + "=" + shell_quoted(value);
        std::string command = "exec env" + unset + set + " " + shell_quoted(program);
        for (const std::string& argument : arguments)
            command += " " + shell_quoted(argument);
        return running(command + " 2>&1");
    }
    [[nodiscard]] outcome play(const std::vector<std::string>& scenario, const variables& extra = {}) const {
        return start(SCENARIO_PROGRAM, scenario, extra).wait();
    }
    /// Plays a scenario that must succeed, and returns what it printed.
    std::string succeed(const std::vector<std::string>& scenario, const variables& extra = {}) const {
        const outcome result = play(scenario, extra);
        CHECK_MESSAGE(result.status == 0, scenario[0], ": ", result.output);
        return result.output;
    }
    [[nodiscard]] outcome command(const std::vector<std::string>& arguments) const {
        return start(COMMAND, arguments).wait();
    }

    /// The files in the cache folder, by name.
    [[nodiscard]] std::vector<fs::path> files() const {
        std::error_code absent;
        std::vector<fs::path> found(fs::directory_iterator(cache, absent), {});
        std::sort(found.begin(), found.end());
        return found;
    }

    /// From here on, processes see only PoCL: as it is, or behind the faulty driver.
    void use_pocl(bool faulty) {
        const char* chosen = std::getenv("OCL_ICD_VENDORS");
        std::string pocl = "libpocl.so.2";
        for (const fs::path& icd :
             fs::directory_iterator(chosen != nullptr ? chosen : "/etc/OpenCL/vendors")) {
            if (contains(icd.filename().string(), "pocl"))
                std::istringstream(read_file(icd)) >> pocl;
        }
        fs::create_directory(folder / "vendors");
        write_file(folder / "vendors/only.icd", (faulty ? FAULTY_DRIVER : pocl) + "\n");
        environment.insert({{"OCL_ICD_VENDORS", folder / "vendors/"},
                            {"OCL_ICD_FILENAMES", ""},
                            {"REAL_DRIVER", pocl},
                            {"METAKERN_DEVICE", ""}});
    }

    temporary_folder folder;
    fs::path cache = folder / "cache";
    variables environment{{"METAKERN_CACHE_DIR", cache}};
};

inline constexpr std::string_view one_build = "builds=1 hits=0\n";
inline constexpr std::string_view one_hit = "builds=0 hits=1\n";
