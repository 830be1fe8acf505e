saccade_add_test(
  slam
  SOURCES accuracy_test.cpp repeatability_test.cpp resources_test.cpp settings_test.cpp
          slam_test.cpp
  LIBRARIES saccade_io saccade_scene hwy::hwy)
target_compile_definitions(slam_test PRIVATE SACCADE_DEFAULT_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
saccade_test_under_oclgrind(slam)
