saccade_add_test(tracking SOURCES solver_test.cpp tracker_test.cpp LIBRARIES saccade_scene)
