# A user's project. check.sh builds it outside the checkout.
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

if(GIT_URL)
    include(FetchContent)
    FetchContent_Declare(metakern GIT_REPOSITORY ${GIT_URL} GIT_TAG ${GIT_TAG})
    FetchContent_MakeAvailable(metakern)
else()
    find_package(metakern 0.1 REQUIRED COMPONENTS ${COMPONENTS})
endif()

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE metakern::metakern)
if(COMPONENTS)
    target_link_libraries(consumer PRIVATE metakern::mpi)
endif()
