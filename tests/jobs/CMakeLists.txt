# What must hold for every job alike.
saccade_add_test(
  jobs
  SOURCES overlap_test.cpp short_lives_test.cpp side_by_side_test.cpp
  LIBRARIES saccade_io saccade_scene)
