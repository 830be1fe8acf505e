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

# saccade_test_under_oclgrind(NAME [FILTER]) runs the OpenCL tests of NAME_test's Tiny suites on
# Oclgrind, a simulator that reports races, divergent barriers and accesses out of bounds.
find_program(SACCADE_OCLGRIND oclgrind)
function(saccade_test_under_oclgrind name)
  set(filter "Tiny*/opencl" ${ARGN})
  list(JOIN filter ":" filter)
  add_test(NAME Oclgrind.${name}
           COMMAND ${SACCADE_OCLGRIND} --data-races --uniform-writes --check-api --max-wgsize 256
                   --local-mem-size 32768 $<TARGET_FILE:${name}_test> --gtest_filter=${filter})
  # It exits with 0 whatever it finds, so its reports are recognised by their words.
  set_tests_properties(
    Oclgrind.${name}
    PROPERTIES ENVIRONMENT
               "SACCADE_REQUIRE_BACKENDS=opencl;SACCADE_CACHE_DIR=${PROJECT_BINARY_DIR}/oclgrind"
               FAIL_REGULAR_EXPRESSION "Kernel: ;Oclgrind - ;OCLGRIND FATAL;Running 0 tests"
               DISABLED $<NOT:$<BOOL:${SACCADE_OCLGRIND}>>)
endfunction()

add_subdirectory(core)
add_subdirectory(runtime)

add_subdirectory(io)
add_subdirectory(draw)

add_subdirectory(scene)

add_subdirectory(install)
