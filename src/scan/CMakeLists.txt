target_sources(saccade_io PRIVATE depth_units.cpp known_poses.cpp scan.cpp scan_files.cpp scan_log.cpp)
