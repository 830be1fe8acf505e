target_sources(saccade_core PRIVATE common/feature_pool.cpp)
add_subdirectory(orb)
add_subdirectory(surf)
