target_sources(saccade_core PRIVATE color_frame.cpp cpu_color.cpp cpu_depth.cpp feature_pool.cpp field_store.cpp gpu_depth.cpp
                                    narrowing.cpp surface_storage.cpp)
saccade_add_kernels(saccade_core kFrameProgram kernels/color.h)
saccade_add_kernels(saccade_core kNarrowingProgram kernels/narrow.h CUDA_ONLY)
