#include "support.hpp"

TEST_SUITE_BEGIN("language");

TEST_CASE("devices and queues are found by type, index and name") {
    const mk::device device = mk::default_device();
    const std::vector<mk::device> alike = mk::devices(device.type());
    const auto index = size_t(std::find(alike.begin(), alike.end(), device) - alike.begin());
    CHECK(mk::shared_queue(device.type(), index) == mk::default_queue());
    CHECK(mk::queue(device) != mk::default_queue());
    CHECK(mk::find_device("0") == mk::devices()[0]);
    CHECK(mk::find_device(device.name()).name() == device.name());
    CHECK(mk::gpu_count() == mk::devices(mk::device_type::gpu).size());
    check_error([] { mk::find_device("no such thing"); }, {"no such thing", device.name()});
    check_error([] { mk::shared_queue(mk::device_type::gpu, 99); }, {"gpu number 99"});
}

TEST_CASE("every OpenCL status has its name") {
    CHECK(mk::status_name(0) == "CL_SUCCESS");
    CHECK(mk::status_name(-5) == "CL_OUT_OF_RESOURCES");
    CHECK(mk::status_name(-19) == "CL_KERNEL_ARG_INFO_NOT_AVAILABLE");
    CHECK(mk::status_name(-30) == "CL_INVALID_VALUE");
    CHECK(mk::status_name(-54) == "CL_INVALID_WORK_GROUP_SIZE");
    CHECK(mk::status_name(-72) == "CL_MAX_SIZE_RESTRICTION_EXCEEDED");
    CHECK(mk::status_name(-1001) == "CL_PLATFORM_NOT_FOUND_KHR");
    CHECK(contains(mk::status_name(INT32_MIN), "unknown"));
}

TEST_CASE("releasing unused memory leaves live vectors alone") {
    const mk::vector<int> kept{1, 2, 3};
    CHECK(mk::vector<int>(1000, 7).at(999) == 7);
    kept.queue().release_unused_memory();
    CHECK(mk::sum(mk::vector<int>(1000)) == 0);
    CHECK(kept.to_host() == std::vector{1, 2, 3});
}

TEST_SUITE_END();
