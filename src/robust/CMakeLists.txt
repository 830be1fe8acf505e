target_sources(saccade_core PRIVATE cpu_homography.cpp cpu_scoring.cpp estimator.cpp fit_params.cpp
                                    gpu_homography.cpp inlier_mask.cpp names.cpp precision.cpp)
saccade_add_kernels(saccade_core kHomographyProgram kernels/homography.h)
add_subdirectory(pose)
