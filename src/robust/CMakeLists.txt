target_sources(saccade_core PRIVATE cpu_homography.cpp cpu_scoring.cpp estimator.cpp
                                    gpu_homography.cpp names.cpp precision.cpp request.cpp)
saccade_add_kernels(saccade_core kHomographyProgram kernels/homography.h)
