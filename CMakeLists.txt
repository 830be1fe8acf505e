cmake_minimum_required(VERSION 3.22)
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX} AND NOT CMAKE_TOOLCHAIN_FILE)
  find_program(SACCADE_COMPILER NAMES c++ g++ clang++ NO_CACHE)
  if(NOT SACCADE_COMPILER)
    message(FATAL_ERROR "A C++ compiler is missing. On Debian and Ubuntu:\n"
                        "  sudo apt-get install g++\n")
  endif()
endif()
project(
  saccade
  VERSION 0.1.0
  DESCRIPTION "Tells how a camera and a scene moved"
  LANGUAGES CXX)

option(SACCADE_CUDA "Build the CUDA back end if nvcc is found" ON)
option(SACCADE_PYTHON "Build the Python package" OFF)
option(SACCADE_SURF "Build SURF, which is patented" ON)
option(SACCADE_FUSION "Build dense SLAM, its tracker and its volume, which are patented" ON)
include(CMakeDependentOption)
cmake_dependent_option(SACCADE_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL}
                       "SACCADE_SURF;SACCADE_FUSION" OFF)
option(SACCADE_WERROR "Treat warnings as errors" OFF)
set(SACCADE_CUDA_ARCHITECTURES
    "75;80;86;87;89;90;100;101;110;120"
    CACHE STRING "The compute capabilities to compile CUDA kernels for, or native for this machine's")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/Kernels.cmake)
include(cmake/Sanitizers.cmake)

add_subdirectory(src)
add_subdirectory(cli)
include(cmake/Install.cmake)
if(SACCADE_PYTHON)
  add_subdirectory(python)
endif()

if(SACCADE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
