saccade_add_test(scene SOURCES render_test.cpp scene_test.cpp LIBRARIES saccade_scene Eigen3::Eigen)
