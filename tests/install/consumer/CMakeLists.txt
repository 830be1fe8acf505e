cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(saccade 0.1 REQUIRED)

add_executable(with_everything main.cpp)
target_link_libraries(with_everything PRIVATE saccade::saccade)

add_executable(with_core_and_io main.cpp)
target_link_libraries(with_core_and_io PRIVATE saccade::core saccade::io)

# Debian keeps OpenCV's CMake package in libopencv-dev, which brings every module with it.
find_package(Eigen3 REQUIRED NO_MODULE)
find_path(opencv_include opencv2/core.hpp PATH_SUFFIXES opencv4 opencv5 REQUIRED)
find_library(opencv_core opencv_core REQUIRED)
add_executable(with_opencv_and_eigen views.cpp)
target_include_directories(with_opencv_and_eigen SYSTEM PRIVATE ${opencv_include})
target_link_libraries(with_opencv_and_eigen PRIVATE saccade::core Eigen3::Eigen ${opencv_core})
