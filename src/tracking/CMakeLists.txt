target_sources(saccade_core PRIVATE coarse_alignment.cpp coarse_view.cpp cpu_local_contrast.cpp cpu_passes.cpp cpu_tracker.cpp gpu_tracker.cpp
                                    result.cpp setup.cpp tracker.cpp)
saccade_add_kernels(saccade_core kTrackingProgram kernels/tracking.h)
