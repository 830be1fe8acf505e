target_sources(saccade_io PRIVATE odometry_run.cpp)
