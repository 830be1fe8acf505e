saccade_add_test(draw SOURCES feature_pictures_test.cpp preview_test.cpp LIBRARIES saccade_io)
saccade_add_test(figure SOURCES figure_test.cpp flow_pictures_test.cpp LIBRARIES saccade_io)
