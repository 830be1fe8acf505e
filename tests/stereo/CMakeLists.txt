saccade_add_test(stereo SOURCES matcher_test.cpp rectifier_test.cpp LIBRARIES saccade_scene hwy::hwy)
saccade_test_under_oclgrind(stereo)
# Oclgrind cannot run these kernels once they are optimised, so they must not come from another
# test's cache. Their union-find reads parents that others are lowering, by design, so only barriers
# and bounds are checked.
set_property(
  TEST Oclgrind.stereo APPEND
  PROPERTY ENVIRONMENT OCLGRIND_BUILD_OPTIONS=-cl-opt-disable
           SACCADE_CACHE_DIR=${PROJECT_BINARY_DIR}/oclgrind-unoptimised OCLGRIND_DATA_RACES=0)
