#include "harness.hpp"

TEST_SUITE_BEGIN("process");

TEST_CASE_FIXTURE(sandbox, "a missing driver, device or setting says what to do") {
    const auto error_with = [&](const variables& extra) {
        const outcome result = play({"sum"}, extra);
        CHECK(result.status == 1);
        return result.output;
    };
    CHECK(contains(error_with({{"OCL_ICD_VENDORS", folder / ""}, {"OCL_ICD_FILENAMES", ""}}),
                   "install a driver"));
    CHECK(contains(error_with({{"METAKERN_DEVICE", "77"}}), "METAKERN_DEVICE=\"77\""));
    CHECK(contains(error_with({{"METAKERN_SCHEDULE", "fast"}}), "cpu or gpu"));
    CHECK(contains(error_with({{"METAKERN_CACHE_MAX_MB", "1GB"}}), "whole number"));
}

TEST_CASE_FIXTURE(sandbox,
                  "a device without doubles keeps the promises for floats, and refuses doubles clearly") {
    use_pocl(true);
    CHECK(contains(play({"without_doubles"}, {{"DRIVER_FAULT", "no_extensions"}}).output,
                   "neither cl_khr_fp64 nor cl_amd_fp64"));
}

TEST_CASE_FIXTURE(sandbox, "METAKERN_CHECK names the kernel, index, size and line") {
    const std::string output = succeed({"out_of_bounds"}, {{"METAKERN_CHECK", "1"}});
    CHECK(contains(output, "kernel overrun: index 2, size 2"));
    CHECK(contains(output, "scenario.cpp:" + output.substr(5, output.find('\n') - 4)));
}

TEST_CASE_FIXTURE(sandbox, "METAKERN_DUMP writes each kernel, and METAKERN_TRACE a timeline") {
    for (const char* how : {"\"build\"", "\"load\""}) {
        fs::remove_all(folder / "dump");
        succeed({"sum"}, {{"METAKERN_DUMP", folder / "dump"}, {"METAKERN_TRACE", folder / "trace.json"}});
        const fs::path dumped = *fs::directory_iterator(folder / "dump");
        CHECK(dumped.extension() == ".cl");
        CHECK(contains(read_file(dumped), "kernel void sum("));
        const std::string trace = read_file(folder / "trace.json");
        CHECK((trace.starts_with("[\n{") && trace.ends_with("}\n]\n")));
        CHECK(occurrences(trace, "},\n{") + 1 == occurrences(trace, "\"ph\""));
        for (const char* category : {how, "\"launch\"", "\"copy\""})
            CHECK(contains(trace, category));
    }
}

TEST_SUITE_END();
