add_executable(mpi_ranks ranks.cpp)
metakern_own_target(mpi_ranks)
target_link_libraries(mpi_ranks PRIVATE metakern::mpi doctest::doctest)

# Two PoCL devices show that ranks pick by their place. All ranks share one cache folder.
foreach(ranks 1 2 4)
    metakern_test(mpi.${ranks} "POCL_DEVICES=pthread pthread" OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
        ${MPIEXEC_EXECUTABLE} --oversubscribe -n ${ranks} $<TARGET_FILE:mpi_ranks>)
    set_tests_properties(mpi.${ranks} PROPERTIES RESOURCE_LOCK mpi TIMEOUT 300)
endforeach()
# PoCL 3.1 has a race between processes that fill its own cache with the same kernel.
set_tests_properties(mpi.2 mpi.4 PROPERTIES DEPENDS mpi.1)
