cmake_minimum_required(VERSION 3.21)
project(metakern VERSION 0.1.0 DESCRIPTION "OpenCL kernels written at run time" LANGUAGES CXX)

option(METAKERN_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(METAKERN_COMMAND "Build the metakern command" ${PROJECT_IS_TOP_LEVEL})
option(METAKERN_MPI "Build the metakern::mpi component" OFF)
option(METAKERN_BENCHMARKS "Build the benchmarks" OFF)
option(METAKERN_STRICT "Treat the project's own warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_path(METAKERN_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(METAKERN_CLHPP_INCLUDE_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS} REQUIRED)

# For the project's own targets only: a consumer inherits none of it.
function(metakern_own_target target)
    set_target_properties(${target} PROPERTIES CXX_STANDARD 20 CXX_EXTENSIONS OFF)
    target_compile_options(${target} PRIVATE
        "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;$<$<BOOL:${METAKERN_STRICT}>:-Werror>>")
endfunction()

# For targets that include the library's private headers.
function(metakern_internal_target target)
    metakern_own_target(${target})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_include_directories(${target} SYSTEM PRIVATE ${METAKERN_XXHASH_INCLUDE_DIR} ${METAKERN_CLHPP_INCLUDE_DIR})
    target_link_libraries(${target} PRIVATE OpenCL::OpenCL Threads::Threads fmt::fmt)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS
    src/ir/*.cpp src/builder/*.cpp src/runtime/*.cpp src/cache/*.cpp src/launch/*.cpp src/skeletons/*.cpp)
add_library(metakern ${sources})
add_library(metakern::metakern ALIAS metakern)
metakern_internal_target(metakern)
target_compile_features(metakern PUBLIC cxx_std_20)
target_include_directories(metakern PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_options(metakern PRIVATE -Wshadow -Wconversion -Wno-sign-conversion -Wold-style-cast -Wnon-virtual-dtor
    -Woverloaded-virtual -fno-semantic-interposition "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=metakern/")
target_precompile_headers(metakern PRIVATE <algorithm> <array> <cmath> <deque> <filesystem> <functional> <future> <map>
    <optional> <set> <span> <unordered_map> <unordered_set> <fmt/format.h> src/runtime/opencl.hpp)
set_target_properties(metakern PROPERTIES
    POSITION_INDEPENDENT_CODE ON VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

if(METAKERN_MPI)
    set(MPI_CXX_SKIP_MPICXX ON)
    find_package(MPI REQUIRED COMPONENTS CXX)
    add_library(metakern_mpi src/mpi/communicator.cpp)
    add_library(metakern::mpi ALIAS metakern_mpi)
    metakern_own_target(metakern_mpi)
    target_link_libraries(metakern_mpi PUBLIC metakern MPI::MPI_CXX)
    set_target_properties(metakern_mpi PROPERTIES EXPORT_NAME mpi POSITION_INDEPENDENT_CODE ON)
endif()

if(METAKERN_COMMAND OR METAKERN_TESTS)
    find_package(CLI11 REQUIRED)
    add_executable(metakern_command src/cli/main.cpp src/cli/cache_commands.cpp src/cli/selftest.cpp)
    metakern_internal_target(metakern_command)
    target_link_libraries(metakern_command PRIVATE metakern CLI11::CLI11)
    target_compile_definitions(metakern_command PRIVATE METAKERN_VERSION="${PROJECT_VERSION}")
    set_target_properties(metakern_command PROPERTIES OUTPUT_NAME metakern INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
    install(TARGETS metakern_command)
endif()

include(cmake/install.cmake)

if(METAKERN_TESTS)
    enable_testing()
    # Adds a test that keeps its cache in the build folder. The command may start with NAME=value.
    function(metakern_test name)
        add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E env METAKERN_CACHE_DIR=${PROJECT_BINARY_DIR}/cache ${ARGN})
        set_tests_properties(${name} PROPERTIES TIMEOUT 900)
    endfunction()
    add_subdirectory(examples)
    add_subdirectory(tests)
endif()
if(METAKERN_BENCHMARKS)
    add_subdirectory(tests/bench)
endif()
