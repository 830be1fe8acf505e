target_sources(
  saccade_io
  PRIVATE depth_units.cpp
          final_pass.cpp
          frame_replay.cpp
          known_poses.cpp
          odometry.cpp
          pose_check.cpp
          scan.cpp
          scan_exports.cpp
          scan_files.cpp
          scan_log.cpp
          scan_tracker.cpp)

# These have no loop over pixels, and take half as long again to compile at -O3.
if(SACCADE_JOINS_SOURCES)
  return()
endif()
set_source_files_properties(
  final_pass.cpp known_poses.cpp odometry.cpp pose_check.cpp scan.cpp
  scan_exports.cpp scan_files.cpp scan_log.cpp scan_tracker.cpp
  TARGET_DIRECTORY saccade_io PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
