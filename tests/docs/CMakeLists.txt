# test_snippets.py builds the manual's C++ with this, as a user of the installed library.
cmake_minimum_required(VERSION 3.22)
load_cache(${SACCADE_BUILD} READ_WITH_PREFIX library_ CMAKE_CXX_COMPILER CMAKE_CXX_FLAGS)
set(CMAKE_CXX_COMPILER ${library_CMAKE_CXX_COMPILER})
set(CMAKE_CXX_FLAGS "${library_CMAKE_CXX_FLAGS}")
project(snippets LANGUAGES CXX)

find_package(saccade REQUIRED)
find_path(opencv_include opencv2/core.hpp PATH_SUFFIXES opencv4 opencv5 REQUIRED)
find_library(opencv_core opencv_core REQUIRED)

add_executable(snippets ${PROJECT_BINARY_DIR}/snippets.cpp)
# The blocks about kernels include the library's own headers.
target_include_directories(snippets PRIVATE . ../../src)
target_include_directories(snippets SYSTEM PRIVATE ${opencv_include})
target_compile_options(snippets PRIVATE -O0 -Wall -Werror)
target_link_libraries(snippets PRIVATE saccade::saccade ${opencv_core})
