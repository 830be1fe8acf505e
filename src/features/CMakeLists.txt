target_sources(saccade_core PRIVATE common/feature_pool.cpp common/gpu_ranked_features.cpp
                                    common/ranking.cpp)
add_subdirectory(orb)
add_subdirectory(sift)
add_subdirectory(surf)
