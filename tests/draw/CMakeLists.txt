saccade_add_test(draw SOURCES preview_test.cpp LIBRARIES saccade_io)
