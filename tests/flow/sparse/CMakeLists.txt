saccade_add_test(tracks SOURCES tracks_test.cpp LIBRARIES hwy::hwy)
saccade_test_under_oclgrind(tracks)
