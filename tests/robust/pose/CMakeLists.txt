saccade_add_test(pose SOURCES pose_test.cpp LIBRARIES saccade_scene hwy::hwy)
saccade_test_under_oclgrind(pose)
