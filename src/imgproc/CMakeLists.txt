target_sources(saccade_core PRIVATE cpu_depth.cpp surface_storage.cpp)
