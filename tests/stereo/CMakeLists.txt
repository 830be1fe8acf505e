saccade_add_test(stereo SOURCES matcher_test.cpp rectifier_test.cpp LIBRARIES saccade_scene hwy::hwy)
