saccade_add_test(
  surf
  SOURCES pitfalls_test.cpp reference.cpp surf_test.cpp
  LIBRARIES saccade_io hwy::hwy)
target_compile_definitions(surf_test
                           PRIVATE SACCADE_DEFAULT_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
saccade_test_under_oclgrind(surf)
# Inlining a function that returns a struct leaves an LLVM intrinsic that Oclgrind does not know.
set_property(TEST Oclgrind.surf APPEND PROPERTY ENVIRONMENT OCLGRIND_BUILD_OPTIONS=-cl-opt-disable)
