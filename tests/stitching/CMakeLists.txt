saccade_add_test(
  stitching
  SOURCES stitcher_test.cpp
  LIBRARIES saccade_scene hwy::hwy)
