target_sources(saccade_core PRIVATE geometry.cpp)
