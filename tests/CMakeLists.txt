include(GoogleTest)

# saccade_add_test(NAME SOURCES files... [LIBRARIES targets...]) builds bin/NAME_test.
function(saccade_add_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  saccade_configure_target(${name}_test)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE saccade_core fmt::fmt GTest::gmock_main
                                             ${ARG_LIBRARIES})
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

add_subdirectory(core)
add_subdirectory(runtime)

add_subdirectory(io)
add_subdirectory(draw)

add_subdirectory(scene)

add_subdirectory(install)
