saccade_add_test(volume SOURCES meshing_test.cpp volume_test.cpp LIBRARIES saccade_scene)
