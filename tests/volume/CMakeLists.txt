saccade_add_test(volume SOURCES field_test.cpp free_space_test.cpp mesher_test.cpp volume_test.cpp LIBRARIES saccade_scene)
