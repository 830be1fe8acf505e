target_sources(
  saccade_core
  PRIVATE backend/loop_closer.cpp
          backend/place_recognition.cpp
          backend/point_ransac.cpp
          backend/pose_graph.cpp
          frontend/cpu_pipeline.cpp
          frontend/gpu_pipeline.cpp
          frontend/keyframe_policy.cpp
          frontend/photometric_reference.cpp
          frontend/pictures.cpp
          frontend/rolling_shutter.cpp
          map/keyframe.cpp
          map/keyframe_graph.cpp
          options.cpp
          saved_map.cpp
          slam.cpp)
