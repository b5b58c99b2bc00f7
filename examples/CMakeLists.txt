# Each example checks itself against the host, and so is a test too. Their host code needs no optimising.
add_compile_options(-O0)
add_library(example_main OBJECT main.cpp)
metakern_own_target(example_main)
target_link_libraries(example_main PUBLIC metakern)
target_compile_definitions(example_main PUBLIC EXAMPLES_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_precompile_headers(example_main PRIVATE example.hpp)

foreach(name demo stream_reverse row_mean transpose stencil histogram mandelbrot black_scholes scale image_statistics
        normalise_signals kmeans conjugate_gradient)
    add_executable(${name} ${name}.cpp)
    metakern_own_target(${name})
    target_link_libraries(${name} PRIVATE example_main)
    target_precompile_headers(${name} REUSE_FROM example_main)
    metakern_test(example.${name} $<TARGET_FILE:${name}>)
endforeach()

add_subdirectory(interop)
