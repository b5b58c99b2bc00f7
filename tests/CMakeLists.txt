find_package(doctest REQUIRED)

# The tests' own code is never what is slow, and it compiles far faster unoptimised.
add_compile_options(-O0)

add_library(faulty_driver MODULE process/faulty_driver.cpp)
add_library(plugin MODULE process/plugin.cpp)
add_executable(plugin_host process/plugin_host.cpp)
add_executable(scenario process/scenario.cpp)
add_library(consumer OBJECT packaging/consumer.cpp)
add_library(random_expressions OBJECT random_expressions.cpp)
add_executable(stress stress/stress.cpp)
add_library(fuzz_target OBJECT stress/fuzz.cpp)
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp process/*_test.cpp)
add_executable(metakern_tests main.cpp ${sources})

foreach(target faulty_driver plugin_host)
    metakern_own_target(${target})
    target_include_directories(${target} SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
    target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
endforeach()
foreach(target plugin scenario consumer random_expressions stress fuzz_target metakern_tests)
    metakern_internal_target(${target})
    target_link_libraries(${target} PRIVATE metakern)
endforeach()
target_link_libraries(stress PRIVATE random_expressions)
target_link_libraries(metakern_tests PRIVATE random_expressions doctest::doctest)
target_compile_definitions(metakern_tests PRIVATE
    TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}" DRIVER_CACHE="${PROJECT_BINARY_DIR}/driver-cache"
    SCENARIO_PROGRAM="$<TARGET_FILE:scenario>" COMMAND="$<TARGET_FILE:metakern_command>" PLUGIN="$<TARGET_FILE:plugin>"
    PLUGIN_HOST="$<TARGET_FILE:plugin_host>" FAULTY_DRIVER="$<TARGET_FILE:faulty_driver>")
add_dependencies(metakern_tests scenario metakern_command plugin plugin_host faulty_driver)
target_precompile_headers(metakern_tests PRIVATE support.hpp)
set_source_files_properties(main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
    add_executable(fuzz $<TARGET_OBJECTS:fuzz_target>)
    target_link_libraries(fuzz PRIVATE metakern -fsanitize=fuzzer)
endif()

add_subdirectory(docs)
if(METAKERN_MPI)
    add_subdirectory(mpi)
endif()

foreach(schedule gpu cpu)
    metakern_test(algorithms.${schedule} METAKERN_SCHEDULE=${schedule} $<TARGET_FILE:metakern_tests> --test-suite=algorithms)
endforeach()
foreach(suite language process)
    metakern_test(${suite} $<TARGET_FILE:metakern_tests> --test-suite=${suite})
endforeach()
metakern_test(selftest $<TARGET_FILE:metakern_command> selftest)
metakern_test(selftest.checked METAKERN_CHECK=1 METAKERN_SCHEDULE=gpu $<TARGET_FILE:metakern_command> selftest)
metakern_test(compile_errors ${CMAKE_CURRENT_SOURCE_DIR}/compile_fail/check.sh ${CMAKE_CXX_COMPILER})
# The long ones start first.
set_tests_properties(algorithms.gpu algorithms.cpu language process PROPERTIES COST 100)
