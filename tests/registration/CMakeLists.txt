saccade_add_test(
  registration
  SOURCES hard_pairs_test.cpp kernels_test.cpp photographs_test.cpp registration_test.cpp
          surf_test.cpp warp_test.cpp
  LIBRARIES saccade_io hwy::hwy)
target_compile_definitions(registration_test
                           PRIVATE SACCADE_DEFAULT_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
saccade_test_under_oclgrind(registration)
# Inlining a function that returns a struct leaves an LLVM intrinsic that Oclgrind does not know.
set_property(TEST Oclgrind.registration APPEND PROPERTY ENVIRONMENT OCLGRIND_BUILD_OPTIONS=-cl-opt-disable)
