saccade_add_test(scan SOURCES scan_test.cpp LIBRARIES saccade_io saccade_scene)
