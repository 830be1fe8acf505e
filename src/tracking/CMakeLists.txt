target_sources(saccade_core PRIVATE cpu_passes.cpp cpu_shades.cpp cpu_tracker.cpp gpu_tracker.cpp request.cpp
                                    result.cpp tracker.cpp)
saccade_add_kernels(saccade_core kTrackingProgram kernels/tracking.h)
