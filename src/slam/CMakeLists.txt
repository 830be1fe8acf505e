target_sources(saccade_core PRIVATE atlas.cpp cpu_pipeline.cpp gpu_pipeline.cpp keyframe.cpp keyframe_graph.cpp loop_closer.cpp options.cpp pictures.cpp places.cpp pose_graph.cpp point_ransac.cpp saved_map.cpp
                                    shutter.cpp slam.cpp)
