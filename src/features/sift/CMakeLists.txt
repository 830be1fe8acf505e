target_sources(saccade_core PRIVATE cpu_gradients.cpp cpu_scale_space.cpp cpu_sift.cpp gpu_sift.cpp
                                    layout.cpp sift.cpp)
saccade_add_kernels(saccade_core kSiftProgram kernels/sift.h)
