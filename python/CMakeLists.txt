# The Python package. It is laid out in the build tree as it is installed, so that
# PYTHONPATH=BUILD_DIR/python imports it.

find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS NumPy ${SKBUILD_SABI_COMPONENT})
if(NOT Python_FOUND)
  message(FATAL_ERROR "Python 3.10 or later is missing, or its headers. On Debian and Ubuntu:\n"
                      "  sudo apt-get install python3-dev\n")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind 3 CONFIG QUIET)
if(NOT nanobind_FOUND OR NOT Python_NumPy_FOUND)
  message(FATAL_ERROR "nanobind or NumPy is missing:\n"
                      "  ${Python_EXECUTABLE} -m pip install 'nanobind>=3' 'numpy>=2'\n")
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/saccade)
nanobind_add_module(
  saccade_module
  STABLE_ABI
  NB_SUPPRESS_WARNINGS
  src/arrays.cpp
  src/bind.cpp
  src/call.cpp
  src/convert.cpp
  src/distance.cpp
  src/draw.cpp
  src/features.cpp
  src/files.cpp
  src/fitting.cpp
  src/flow.cpp
  src/module.cpp
  src/motion.cpp
  src/process.cpp
  src/records.cpp
  src/slam.cpp
  src/stereo.cpp
  src/stitching.cpp
  src/streams.cpp)
saccade_configure_target(saccade_module)
set_target_properties(saccade_module PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
                                                INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_definitions(saccade_module PRIVATE SACCADE_VERSION="${PROJECT_VERSION}")
target_compile_definitions(saccade_module PRIVATE SACCADE_FUSION=$<BOOL:${SACCADE_FUSION}>)
if(SACCADE_FUSION)
  target_sources(saccade_module PRIVATE src/scan.cpp)
endif()
target_link_libraries(saccade_module PRIVATE saccade::saccade fmt::fmt Python::NumPy)
# Other modules in the process may hold other versions of what this one links statically.
target_link_options(saccade_module PRIVATE LINKER:--exclude-libs,ALL)
if(SACCADE_WITH_CUDA)
  target_compile_definitions(saccade_module PRIVATE SACCADE_WITH_CUDA)
  target_include_directories(saccade_module SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()

file(MAKE_DIRECTORY ${package})
foreach(source IN ITEMS __init__.py _records.py batch cv2 py.typed)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/saccade/${source} ${package}/${source} SYMBOLIC)
endforeach()

add_custom_command(
  OUTPUT ${package}/_core.pyi
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/write_stub.py ${package}/_core.pyi
  DEPENDS saccade_module write_stub.py ${package}/_records.py
  COMMENT "Writing the Python type stub"
  VERBATIM)
add_custom_target(saccade_python ALL DEPENDS ${package}/_core.pyi)

# scikit-build-core adds the Python sources.
if(SKBUILD)
  install(TARGETS saccade_module LIBRARY DESTINATION saccade COMPONENT wheel)
  install(FILES ${package}/_core.pyi DESTINATION saccade COMPONENT wheel)
  install(TARGETS saccade_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
endif()
