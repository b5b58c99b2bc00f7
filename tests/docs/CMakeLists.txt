# Compiles and runs the C++ blocks of each page of the manual.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page ${pages})
    cmake_path(GET page STEM name)
    file(STRINGS ${page} blocks REGEX "^```cpp$")
    if(NOT blocks OR (name STREQUAL interop AND NOT METAKERN_MPI))
        continue()
    endif()
    add_custom_command(OUTPUT ${name}.cpp DEPENDS ${page} extract.awk VERBATIM
        COMMAND awk -f ${CMAKE_CURRENT_SOURCE_DIR}/extract.awk ${page} > ${name}.cpp)
    add_executable(docs_${name} ${name}.cpp)
    target_link_libraries(docs_${name} PRIVATE metakern OpenCL::OpenCL $<TARGET_NAME_IF_EXISTS:metakern_mpi>)
    metakern_test(docs.${name} $<TARGET_FILE:docs_${name}>)
endforeach()

# The other blocks.
foreach(check output tasks warm_cache coverage)
    metakern_test(docs.${check}
        ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${check} $<TARGET_FILE:docs_README> $<TARGET_FILE:metakern_command>)
endforeach()
