saccade_add_test(match SOURCES l2_test.cpp matcher_test.cpp LIBRARIES hwy::hwy)
saccade_test_under_oclgrind(match)
# Inlining a function that returns a struct leaves an LLVM intrinsic that Oclgrind does not know.
set_property(TEST Oclgrind.match APPEND PROPERTY ENVIRONMENT OCLGRIND_BUILD_OPTIONS=-cl-opt-disable)
