saccade_add_test(match SOURCES matcher_test.cpp LIBRARIES hwy::hwy)
saccade_test_under_oclgrind(match)
