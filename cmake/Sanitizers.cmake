# The builds that scripts/sanitize tests. They are for Clang, and tuned to compile quickly.

set(SACCADE_SANITIZERS
    ""
    CACHE STRING "What Clang's -fsanitize takes, such as address,undefined or thread")
if(NOT SACCADE_SANITIZERS)
  return()
endif()

add_compile_options(-fsanitize=${SACCADE_SANITIZERS} -fno-sanitize-recover=all -gline-tables-only)
# Clang finds libstdc++ 12's own stable_sort deprecated.
add_compile_options(-Wno-deprecated-declarations)
add_link_options(-fsanitize=${SACCADE_SANITIZERS})
# An index past a span's or a vector's end often lies in memory that ASan takes to be sound.
add_compile_definitions(_GLIBCXX_ASSERTIONS)
# One instruction set, with vectors wide enough for a row's last one to reach past its end.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_definitions(HWY_BASELINE_TARGETS=HWY_AVX2)
endif()
add_compile_definitions(HWY_COMPILE_ONLY_STATIC)

function(saccade_tune_sanitized_targets)
  # Only the arithmetic runs long enough to repay optimising it.
  target_compile_options(saccade_core PRIVATE -O1)
  target_compile_options(saccade_scene PRIVATE -O1)

  set(common <algorithm> <cmath> <filesystem> <functional> <memory> <span> <vector> <fmt/format.h>)
  target_precompile_headers(saccade_core PRIVATE ${common})
  target_precompile_headers(saccade_io PRIVATE ${common})
  get_property(tests GLOBAL PROPERTY SACCADE_TEST_PROGRAMS)
  list(POP_FRONT tests first)
  target_precompile_headers(${first} PRIVATE ${common} <future> <random> <gmock/gmock.h>)
  foreach(test IN LISTS tests)
    target_precompile_headers(${test} REUSE_FROM ${first})
  endforeach()

  # oneTBB's library is not instrumented, so its half that is in headers must not be either.
  if(SACCADE_SANITIZERS MATCHES thread)
    set_source_files_properties(
      src/runtime/cpu/standby_crew.cpp src/runtime/cpu/thread_pool.cpp TARGET_DIRECTORY saccade_core
      PROPERTIES COMPILE_OPTIONS "-fno-sanitize=thread;-DSACCADE_THREAD_SANITIZER"
                 SKIP_PRECOMPILE_HEADERS ON)
  endif()
endfunction()
cmake_language(DEFER CALL saccade_tune_sanitized_targets)
