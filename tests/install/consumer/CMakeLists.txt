cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(saccade 0.1 REQUIRED)

add_executable(with_everything main.cpp)
target_link_libraries(with_everything PRIVATE saccade::saccade)

add_executable(with_core_and_io main.cpp)
target_link_libraries(with_core_and_io PRIVATE saccade::core saccade::io)
