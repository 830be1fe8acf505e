target_sources(saccade_core PRIVATE cpu_pipeline.cpp gpu_pipeline.cpp options.cpp pictures.cpp
                                    shutter.cpp slam.cpp)
