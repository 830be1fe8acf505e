saccade_add_test(odometry SOURCES odometry_test.cpp LIBRARIES saccade_scene)
