target_sources(saccade_io PRIVATE camera_path.cpp stabilize.cpp)
