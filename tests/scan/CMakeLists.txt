saccade_add_test(
  scan
  SOURCES final_pass_test.cpp long_walk_test.cpp scan_test.cpp segments_test.cpp sensors_test.cpp
  LIBRARIES saccade_io saccade_scene)
