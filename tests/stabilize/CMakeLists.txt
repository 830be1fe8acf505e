saccade_add_test(stabilize SOURCES camera_path_test.cpp LIBRARIES saccade_io)
