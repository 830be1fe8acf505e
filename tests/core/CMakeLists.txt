saccade_add_test(core SOURCES geometry_test.cpp)
