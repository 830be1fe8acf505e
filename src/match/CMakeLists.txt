target_sources(
  saccade_core
  PRIVATE cpu_hamming.cpp
          cpu_l2.cpp
          cpu_matcher.cpp
          gpu_descriptors.cpp
          gpu_l2.cpp
          gpu_matcher.cpp
          matcher.cpp)
saccade_add_kernels(saccade_core kMatchProgram kernels/match.h)
saccade_add_kernels(saccade_core kL2Program kernels/l2.h)
