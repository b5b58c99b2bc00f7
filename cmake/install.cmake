# The install target, the CMake package, the pkg-config file and the Debian package.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/metakern)
get_target_property(library_type metakern TYPE)

install(TARGETS metakern EXPORT metakern-targets)
install(DIRECTORY include/metakern TYPE INCLUDE)
install(EXPORT metakern-targets NAMESPACE metakern:: DESTINATION ${package_dir})

if(METAKERN_MPI)
    install(TARGETS metakern_mpi EXPORT metakern-mpi-targets)
    install(EXPORT metakern-mpi-targets NAMESPACE metakern:: DESTINATION ${package_dir})
endif()

configure_package_config_file(cmake/metakern-config.cmake.in metakern-config.cmake INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(metakern-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/metakern-config.cmake ${PROJECT_BINARY_DIR}/metakern-config-version.cmake
    DESTINATION ${package_dir})

# Paths are relative to the file, so the installed tree can move.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
    OUTPUT_VARIABLE pc_includedir)
if(library_type STREQUAL STATIC_LIBRARY)
    set(pc_requires "OpenCL fmt")
endif()
configure_file(cmake/metakern.pc.in metakern.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/metakern.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR DEB)
    set(CPACK_PACKAGE_CONTACT "The metakern maintainers")
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "ocl-icd-opencl-dev, libfmt-dev, libboost-dev")
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
    include(CPack)
endif()
