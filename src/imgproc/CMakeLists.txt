target_sources(saccade_core PRIVATE narrowing.cpp resize.cpp)
saccade_add_kernels(saccade_core kNarrowingProgram kernels/narrow.h CUDA_ONLY)
