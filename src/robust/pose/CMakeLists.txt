target_sources(saccade_core PRIVATE cpu_models.cpp estimator.cpp fitter.cpp gpu_search.cpp
                                    match_table.cpp refinement.cpp triangulation.cpp validation.cpp)
saccade_add_kernels(saccade_core kPoseProgram kernels/search.h)
