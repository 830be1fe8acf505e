saccade_add_test(
  slam
  SOURCES accuracy_test.cpp color_test.cpp localize_test.cpp moving_objects_test.cpp
          backend/pose_graph_test.cpp noise_test.cpp recovery_test.cpp
          repeatability_test.cpp saved_map_test.cpp settings_test.cpp
          slam_test.cpp
  LIBRARIES saccade_io saccade_scene hwy::hwy ZLIB::ZLIB)
# It replaces operator new, as the sanitizers do.
if(NOT SACCADE_SANITIZERS)
  target_sources(slam_test PRIVATE resources_test.cpp)
endif()
target_compile_definitions(slam_test PRIVATE SACCADE_DEFAULT_DATA="${PROJECT_SOURCE_DIR}/../shared/data"
                                             SACCADE_VERSION_1_MAP="${CMAKE_CURRENT_SOURCE_DIR}/version1.map")
saccade_test_under_oclgrind(slam)

# Under ASan, Eigen allocates in another way than it does in Ceres's library.
if(NOT CMAKE_CROSSCOMPILING)
  # conda-forge's Ceres looks for OpenMP in C. That compiler may name precompiled headers otherwise.
  set(pch_extension ${CMAKE_PCH_EXTENSION})
  set(pch_prologue ${CMAKE_PCH_PROLOGUE})
  enable_language(C)
  set(CMAKE_PCH_EXTENSION ${pch_extension})
  set(CMAKE_PCH_PROLOGUE ${pch_prologue})
endif()
find_package(Ceres QUIET)
if(Ceres_FOUND AND NOT SACCADE_SANITIZERS)
  saccade_add_test(bundle SOURCES backend/landmark_terms_test.cpp LIBRARIES saccade_core saccade_scene Ceres::ceres)
else()
  message(STATUS "The bundle adjustment is not compared with Ceres, which is missing or not sanitized")
endif()
