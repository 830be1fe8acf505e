# Settings that all of the project's targets share.

function(saccade_configure_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  # Designated initialisers leave fields at their defaults on purpose.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                                           $<$<BOOL:${SACCADE_WERROR}>:-Werror>)
  # GCC 15 takes the members of an empty std::optional to be read by emplace().
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 15)
    target_compile_options(${target} PRIVATE -Wno-error=maybe-uninitialized)
  endif()
endfunction()

function(saccade_configure_library target)
  saccade_configure_target(${target})
  target_compile_definitions(${target} PRIVATE SACCADE_NO_TRANSITIVE_INCLUDES)
  # GCC 12 can write a loop's address as an offset from null, take that for a null access, and so
  # drop every call of the function as having no effect.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-delete-null-pointer-checks>)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endfunction()

# Reading these takes a third of most files' time. A precompiled header would defeat ccache and
# clang-tidy, so the builds that have a launcher or tests go without.
function(saccade_precompile_headers target)
  if(SACCADE_TESTS OR CMAKE_CXX_COMPILER_LAUNCHER OR SACCADE_SANITIZERS)
    return()
  endif()
  target_precompile_headers(
    ${target} PRIVATE <algorithm> <array> <atomic> <chrono> <cmath> <filesystem> <functional> <map>
    <memory> <mutex> <optional> <span> <string> <variant> <vector> <fmt/format.h> ${ARGN})
endfunction()

# Compiles each folder's files as one, which halves a first build. Private names must then be unique
# within a folder. Builds for tests keep their files apart, for clang-tidy and for quick edits, so
# those under sanitizers and for Arm are what check it.
function(saccade_join_sources_by_folder target)
  if(NOT SACCADE_JOINS_SOURCES)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes a file that is included for a header, where a private type would be a fault.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  get_target_property(home ${target} SOURCE_DIR)
  list(FILTER sources EXCLUDE REGEX "^\\$<|/cuda/|/kernels/")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${home})
    # Highway includes such a file again for each instruction set.
    file(STRINGS ${source} is_vector_code REGEX "foreach_target" LIMIT_COUNT 1)
    if(NOT is_vector_code)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

set(SACCADE_JOINS_SOURCES OFF)
if(SACCADE_SANITIZERS OR CMAKE_CROSSCOMPILING OR NOT (SACCADE_TESTS OR CMAKE_CXX_COMPILER_LAUNCHER))
  set(SACCADE_JOINS_SOURCES ON)
endif()
