find_package(benchmark REQUIRED)

add_executable(metakern_bench flat.cpp flat_checks.cpp flat_inputs.cpp flat_runner.cpp jobs.cpp journal.cpp kernels.cpp
    main.cpp matrices.cpp native_loop_peer.cpp race.cpp scaling.cpp solvers.cpp startup.cpp sweep.cpp threads.cpp)
metakern_own_target(metakern_bench)
target_link_libraries(metakern_bench PRIVATE metakern benchmark::benchmark fmt::fmt OpenCL::OpenCL Threads::Threads)
target_include_directories(metakern_bench PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_compile_definitions(metakern_bench PRIVATE
    BENCH_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}" BENCH_COMPILER="${CMAKE_CXX_COMPILER}")

# Native peers at their best: this machine's vector instructions, and sums that they may reorder.
set_source_files_properties(native_loop_peer.cpp parallel_stl_peer.cpp PROPERTIES COMPILE_OPTIONS
    "-O3;-march=native;-fopenmp-simd;-fassociative-math;-fno-signed-zeros;-fno-trapping-math;-fno-math-errno")

function(add_timed_program name)
    add_executable(${name} programs/${name}.cpp)
    metakern_own_target(${name})
    target_link_libraries(${name} PRIVATE ${ARGN})
    add_dependencies(metakern_bench ${name})
endfunction()
add_timed_program(first_add metakern)
add_timed_program(add_and_sum metakern)

# Each peer takes part where it is installed.
function(add_peer macro source)
    cmake_path(GET source STEM name)
    add_library(${name} STATIC ${source})
    metakern_own_target(${name})
    target_link_libraries(${name} PRIVATE ${ARGN})
    target_link_libraries(metakern_bench PRIVATE ${name})
    target_compile_definitions(metakern_bench PRIVATE ${macro})
endfunction()

find_path(BOOST_COMPUTE_INCLUDE_DIR boost/compute.hpp)
if(BOOST_COMPUTE_INCLUDE_DIR)
    add_peer(HAVE_BOOST_COMPUTE boost_compute_peer.cpp OpenCL::OpenCL)
    target_sources(boost_compute_peer PRIVATE boost_compute_solvers.cpp)
    add_timed_program(add_and_sum_boost OpenCL::OpenCL)
endif()

find_package(TBB QUIET)
if(TBB_FOUND)
    add_peer(HAVE_PARALLEL_STL parallel_stl_peer.cpp TBB::tbb)
endif()

find_path(OPENCV_CORE_INCLUDE_DIR opencv2/core.hpp PATH_SUFFIXES opencv4)
find_library(OPENCV_CORE_LIBRARY opencv_core)
if(OPENCV_CORE_INCLUDE_DIR AND OPENCV_CORE_LIBRARY)
    add_peer(HAVE_OPENCV opencv_peer.cpp ${OPENCV_CORE_LIBRARY})
    target_include_directories(opencv_peer SYSTEM PRIVATE ${OPENCV_CORE_INCLUDE_DIR})
endif()

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The GPUs for which CUB and Thrust are compiled")
    enable_language(CUDA)
    add_peer(HAVE_CUDA cuda_peer.cu)
    target_compile_options(cuda_peer PRIVATE -std=c++20)
endif()
