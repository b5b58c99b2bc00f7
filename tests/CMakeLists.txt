find_package(doctest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(metakern_tests main.cpp ${sources})
metakern_own_target(metakern_tests)
target_link_libraries(metakern_tests PRIVATE metakern doctest::doctest)
# The tests' own code is never what is slow, and they compile far faster unoptimised.
target_compile_options(metakern_tests PRIVATE -O0)
target_precompile_headers(metakern_tests PRIVATE support.hpp)
set_source_files_properties(main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

metakern_test(language $<TARGET_FILE:metakern_tests> --test-suite=language)
foreach(schedule cpu gpu)
    metakern_test(algorithms.${schedule} METAKERN_SCHEDULE=${schedule} $<TARGET_FILE:metakern_tests> --test-suite=algorithms)
endforeach()
