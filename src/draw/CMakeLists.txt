target_sources(saccade_io PRIVATE preview.cpp viewpoint.cpp)
