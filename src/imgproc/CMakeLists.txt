target_sources(saccade_core PRIVATE cpu_depth.cpp feature_pool.cpp narrowing.cpp field_store.cpp surface_storage.cpp)
saccade_add_kernels(saccade_core kNarrowingProgram kernels/narrow.h CUDA_ONLY)
