target_sources(saccade_core PRIVATE corner_choice.cpp cpu_corners.cpp cpu_tracks.cpp gpu_corners.cpp
                                    gpu_tracks.cpp tracker.cpp)
saccade_add_kernels(saccade_core kCornerProgram kernels/corners.h)
saccade_add_kernels(saccade_core kTrackProgram kernels/tracks.h)
