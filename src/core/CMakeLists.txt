target_sources(saccade_core PRIVATE checks.cpp geometry.cpp rigid.cpp)
