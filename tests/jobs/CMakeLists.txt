# What must hold for every job alike.
saccade_add_test(
  jobs
  SOURCES kept_features_test.cpp overlap_test.cpp short_lives_test.cpp side_by_side_test.cpp
  LIBRARIES saccade_io saccade_scene)
