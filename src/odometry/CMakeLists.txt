target_sources(saccade_core PRIVATE keyframe_window.cpp odometry.cpp pose_terms.cpp)
