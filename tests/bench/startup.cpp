// What a program pays before its first result: compiling it, building its kernels, or loading them. Each run
// is a new process.

#include "race.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <memory>

namespace bench {
namespace {

namespace fs = std::filesystem;

class scratch_folder {
public:
    scratch_folder() : path(fs::temp_directory_path() / fmt::format("metakern-bench-{}", getpid())) {
        fs::create_directories(path);
    }
    scratch_folder(const scratch_folder&) = delete;
    scratch_folder& operator=(const scratch_folder&) = delete;
    ~scratch_folder() { fs::remove_all(path); }

    fs::path path;
};

std::string quoted(const fs::path& path) {
    std::string text = "'";
    for (const char c : path.string())
        text += c == '\'' ? "'\\''" : std::string(1, c);
    return text + "'";
}

/// Read before OpenCL starts, since NVIDIA's loader cuts the list short where it stands in the environment.
const std::string driver_list = [] {
    const char* files = std::getenv("OCL_ICD_FILENAMES");
    return files == nullptr ? "" : fmt::format("OCL_ICD_FILENAMES={} ", quoted(fs::path(files)));
}();

/// The numbers that the command prints.
std::vector<double> numbers_from(const std::string& command) {
    const std::unique_ptr<FILE, int (*)(FILE*)> output(popen(command.c_str(), "r"), pclose);
    std::vector<double> numbers;
    for (double x = 0; output && std::fscanf(output.get(), "%lf", &x) == 1;)
        numbers.push_back(x);
    return numbers;
}

/// Runs a program of programs/, which prints whether it was right and the seconds that it took. The drivers'
/// own caches start empty each time, and so does metakern's unless `keeps_cache`.
contestant first_result(std::string name, const std::shared_ptr<scratch_folder>& folder,
                        const std::string& program, bool keeps_cache) {
    const fs::path emptied = folder->path / "emptied";
    const std::string command =
        driver_list + fmt::format("POCL_CACHE_DIR={0} CUDA_CACHE_PATH={0} METAKERN_CACHE_DIR={1} {2}{3}",
                                  quoted(emptied),
                                  quoted(keeps_cache ? folder->path / "kept" : emptied / "metakern"),
                                  quoted(fs::read_symlink("/proc/self/exe").parent_path() / ""), program);
    const auto last = std::make_shared<std::vector<double>>();
    if (keeps_cache)
        numbers_from(command);
    contestant entrant{std::move(name), [=] { *last = numbers_from(command); },
                       [=] { return as_bytes(last->data(), last->size()); },
                       [folder, emptied] {
                           fs::remove_all(emptied);
                           fs::create_directories(emptied);
                       }};
    entrant.own_time = [last] { return last->at(1); };
    return entrant;
}

bool reports_success(const bytes& result) {
    return !result.empty() && from_bytes<double>(result)[0] == 1;
}

contestant compiling(std::string name, const std::string& file) {
    const fs::path source = fs::path(BENCH_SOURCE_DIR);
    const std::string command =
        fmt::format("{} -std=c++20 -O2 -w -I{} -c {} -o /dev/null && echo 1", quoted(BENCH_COMPILER),
                    quoted(source / "../../include"), quoted(source / "programs" / file));
    const auto last = std::make_shared<std::vector<double>>();
    return {std::move(name), [=] { *last = numbers_from(command); },
            [=] { return as_bytes(last->data(), last->size()); }};
}

} // namespace

void add_startup_races() {
    add_race("startup/cached_kernel", [] {
        const auto folder = std::make_shared<scratch_folder>();
        return race{{first_result("metakern cached", folder, "first_add 0", true),
                     first_result("metakern building", folder, "first_add 1", false)},
                    reports_success,
                    0,
                    true};
    });
#ifdef HAVE_BOOST_COMPUTE
    add_race("startup/add_and_sum", [] {
        const auto folder = std::make_shared<scratch_folder>();
        return race{{first_result("metakern", folder, "add_and_sum", false),
                     first_result("Boost.Compute", folder, "add_and_sum_boost", false)},
                    reports_success,
                    0,
                    true};
    });
    add_race("startup/compile", [] {
        return race{
            {compiling("metakern", "add_and_sum.cpp"), compiling("Boost.Compute", "add_and_sum_boost.cpp")},
            reports_success};
    });
#endif
}

} // namespace bench
