saccade_add_test(flow SOURCES flow_test.cpp pitfalls_test.cpp LIBRARIES hwy::hwy)
saccade_test_under_oclgrind(flow)
# Inlining a function that returns a struct leaves an LLVM intrinsic that Oclgrind does not know.
set_property(TEST Oclgrind.flow APPEND PROPERTY ENVIRONMENT OCLGRIND_BUILD_OPTIONS=-cl-opt-disable)
