#include "harness.hpp"

namespace {

/// A number for a kernel that no driver's cache holds.
std::string unseen() {
    return std::to_string(std::random_device()() % 16'000'000);
}

} // namespace

TEST_SUITE_BEGIN("process");

TEST_CASE_FIXTURE(sandbox,
                  "eight threads start cold on one queue and on many, and each kernel is built once") {
    const std::string counts = succeed({"many_threads"});
    CHECK(counts == "builds=" + std::to_string(files().size()) + " hits=0\n");
}

TEST_CASE_FIXTURE(sandbox, "different kernels build at the same time") {
    use_pocl(true);
    CHECK(succeed({"two_builds"}, {{"DRIVER_FAULT", "builds_in_pairs"}}) == "builds=2 hits=0\n");
}

TEST_CASE_FIXTURE(sandbox, "two devices in one context work, the second first, cold and warm") {
    use_pocl(false);
    environment["POCL_DEVICES"] = "pthread pthread";
    CHECK(contains(succeed({"two_devices"}), "move it over with mk::copy"));
    CHECK(contains(succeed({"two_devices"}), "builds=0"));
}

TEST_CASE_FIXTURE(sandbox, "a dropped context is freed") {
    use_pocl(false);
    succeed({"dropped_context"});
}

TEST_CASE_FIXTURE(sandbox, "a million warm calls leak nothing") {
    use_pocl(false);
    succeed({"million_calls"}, {{"POCL_DEVICES", "basic"}});
}

TEST_CASE_FIXTURE(sandbox, "running out of device memory throws, and work goes on") {
    use_pocl(true);
    CHECK(contains(succeed({"out_of_memory"}, {{"DRIVER_FAULT", "small_memory"}}),
                   "CL_MEM_OBJECT_ALLOCATION_FAILURE. Free some"));
}

TEST_CASE_FIXTURE(sandbox, "static objects, thread_locals and plug-ins may use the library") {
    for (int run = 0; run < 2; ++run) {
        succeed({"lifetimes"}, {{"BEFORE_MAIN", "1"}});
        CHECK(start(PLUGIN_HOST, {PLUGIN}).wait().status == 0);
    }
}

TEST_CASE_FIXTURE(sandbox, "a process may end with work queued, and leaves its entries") {
    succeed({"work_queued", unseen()});
    succeed({"exit_on_thread", unseen()});
    CHECK(files().size() == 2);
}

TEST_SUITE_END();
