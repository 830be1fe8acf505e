target_sources(saccade_core PRIVATE cpu_depth.cpp feature_pool.cpp field_store.cpp gpu_depth.cpp
                                    narrowing.cpp surface_storage.cpp)
saccade_add_kernels(saccade_core kLensProgram kernels/lens.h)
saccade_add_kernels(saccade_core kNarrowingProgram kernels/narrow.h CUDA_ONLY)
