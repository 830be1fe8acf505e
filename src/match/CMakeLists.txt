target_sources(saccade_core PRIVATE cpu_hamming.cpp cpu_l2.cpp cpu_matcher.cpp gpu_matcher.cpp
                                    matcher.cpp)
saccade_add_kernels(saccade_core kMatchProgram kernels/match.h)
