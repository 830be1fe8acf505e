target_sources(
  saccade_io
  PRIVATE depth_units.cpp
          final_pass.cpp
          known_poses.cpp
          odometry.cpp
          scan.cpp
          scan_files.cpp
          scan_log.cpp
          scan_tracker.cpp)
