include(GoogleTest)

# saccade_add_test(NAME SOURCES files... [LIBRARIES targets...]) builds bin/NAME_test.
function(saccade_add_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  saccade_configure_target(${name}_test)
  set_property(GLOBAL APPEND PROPERTY SACCADE_TEST_PROGRAMS ${name}_test)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  # GoogleTest's macros take twice as long to compile at -O3.
  target_compile_options(${name}_test PRIVATE $<$<CONFIG:Release>:-O1>)
  target_link_libraries(${name}_test PRIVATE saccade_core fmt::fmt GTest::gmock_main
                                             ${ARG_LIBRARIES})
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

# saccade_test_under_oclgrind(NAME [FILTER]) runs the OpenCL tests of NAME_test's Tiny suites on
# Oclgrind, a simulator that reports races, divergent barriers and accesses out of bounds.
# The library opens the OpenCL loader itself, so Oclgrind goes in as a driver, not as a wrapper.
find_library(SACCADE_OCLGRIND_DRIVER oclgrind-rt-icd PATH_SUFFIXES oclgrind)
function(saccade_test_under_oclgrind name)
  set(filter "Tiny*/opencl" ${ARGN})
  list(JOIN filter ":" filter)
  add_test(NAME Oclgrind.${name} COMMAND ${name}_test --gtest_filter=${filter})
  set(environment
      OCL_ICD_VENDORS=${SACCADE_OCLGRIND_DRIVER}
      OCLGRIND_DATA_RACES=1
      OCLGRIND_UNIFORM_WRITES=1
      OCLGRIND_CHECK_API=1
      OCLGRIND_MAX_WGSIZE=256
      OCLGRIND_LOCAL_MEM_SIZE=32768
      SACCADE_REQUIRE_BACKENDS=opencl
      SACCADE_CACHE_DIR=${PROJECT_BINARY_DIR}/oclgrind)
  # It leaves the exit status alone, so its reports are recognised by their words.
  set_tests_properties(
    Oclgrind.${name}
    PROPERTIES ENVIRONMENT "${environment}"
               FAIL_REGULAR_EXPRESSION "Kernel: ;Oclgrind - ;OCLGRIND FATAL;Running 0 tests"
               DISABLED $<NOT:$<BOOL:${SACCADE_OCLGRIND_DRIVER}>>)
endfunction()

add_subdirectory(core)
add_subdirectory(runtime)
add_subdirectory(match)
add_subdirectory(flow/needles)
add_subdirectory(features/orb)
add_subdirectory(features/sift)
add_subdirectory(features/surf)
add_subdirectory(distance)
add_subdirectory(volume)
add_subdirectory(tracking)
add_subdirectory(slam)
add_subdirectory(robust)
add_subdirectory(robust/pose)
add_subdirectory(flow/dense)
add_subdirectory(flow/sparse)

add_subdirectory(registration)
add_subdirectory(stitching)
add_subdirectory(stereo)
add_subdirectory(odometry)
add_subdirectory(properties)

add_subdirectory(io)
add_subdirectory(stabilize)
add_subdirectory(fuzz)
add_subdirectory(draw)
add_subdirectory(scan)

add_subdirectory(scene)
add_subdirectory(jobs)

add_subdirectory(install)
add_subdirectory(release)

# PoCL accepts double and more than OpenCL 1.2; clang, told to, does not.
find_program(SACCADE_CLANG clang)
get_property(opencl_sources GLOBAL PROPERTY SACCADE_OPENCL_SOURCES)
add_test(NAME Kernels.AreOpenCl12WithoutDouble
         COMMAND ${SACCADE_CLANG} -x cl -cl-std=CL1.2 -target spir -fsyntax-only -Werror -Xclang
                 -cl-ext=-cl_khr_fp64 ${opencl_sources})
set_tests_properties(Kernels.AreOpenCl12WithoutDouble PROPERTIES DISABLED
                                                                 $<NOT:$<BOOL:${SACCADE_CLANG}>>)
