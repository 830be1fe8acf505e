saccade_add_test(orb SOURCES orb_test.cpp pitfalls_test.cpp portability_test.cpp reference.cpp LIBRARIES hwy::hwy)
saccade_test_under_oclgrind(orb)
