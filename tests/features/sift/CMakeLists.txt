saccade_add_test(
  sift
  SOURCES sift_test.cpp
  LIBRARIES hwy::hwy)
saccade_test_under_oclgrind(sift)
# Inlining a function that returns a struct leaves an LLVM intrinsic that Oclgrind does not know.
set_property(TEST Oclgrind.sift APPEND PROPERTY ENVIRONMENT OCLGRIND_BUILD_OPTIONS=-cl-opt-disable)
