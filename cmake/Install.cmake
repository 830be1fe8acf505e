# What `cmake --install` gives: the command, the headers and a package for find_package(saccade).
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/saccade)
set_target_properties(saccade_core PROPERTIES EXPORT_NAME core)
set_target_properties(saccade_io PROPERTIES EXPORT_NAME io)
install(TARGETS saccade saccade_core saccade_io EXPORT saccade-targets)
install(EXPORT saccade-targets NAMESPACE saccade:: DESTINATION ${package_dir})
install(DIRECTORY include/saccade TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

write_basic_package_version_file(saccade-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/PlainLibraries.cmake cmake/saccade-config.cmake
              ${PROJECT_BINARY_DIR}/saccade-config-version.cmake DESTINATION ${package_dir})

# The command finds our libraries if they are shared, and those of a conda environment.
set_target_properties(saccade_cli PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}"
                                             INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS saccade_cli)
