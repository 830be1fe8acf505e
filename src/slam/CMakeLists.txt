target_sources(
  saccade_core
  PRIVATE atlas.cpp
          backend/loop_closer.cpp
          backend/places.cpp
          backend/point_ransac.cpp
          backend/pose_graph.cpp
          frontend/cpu_pipeline.cpp
          frontend/gpu_pipeline.cpp
          frontend/pictures.cpp
          frontend/shutter.cpp
          map/keyframe.cpp
          map/keyframe_graph.cpp
          options.cpp
          saved_map.cpp
          slam.cpp)
