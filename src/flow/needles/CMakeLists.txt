target_sources(saccade_core PRIVATE cpu_needles.cpp gpu_needles.cpp needles.cpp store.cpp)
saccade_add_kernels(saccade_core kNeedlesProgram kernels/needles.h)
