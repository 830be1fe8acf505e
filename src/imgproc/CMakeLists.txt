target_sources(saccade_core PRIVATE grey_range.cpp narrowing.cpp resize.cpp)
saccade_add_kernels(saccade_core kNarrowingProgram kernels/narrow.h CUDA_ONLY)
