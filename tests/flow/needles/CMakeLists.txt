saccade_add_test(needles SOURCES needles_test.cpp)
saccade_test_under_oclgrind(needles)
