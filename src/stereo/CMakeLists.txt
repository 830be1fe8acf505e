target_sources(saccade_core PRIVATE cpu_paths.cpp cpu_regions.cpp cpu_stereo.cpp gpu_stereo.cpp
                                    matcher.cpp pair_check.cpp rectifier.cpp rig.cpp)
saccade_add_kernels(saccade_core kRemapProgram kernels/remap.h)
saccade_add_kernels(saccade_core kStereoProgram kernels/stereo.h)
