target_sources(
  saccade_core
  PRIVATE cpu_corners.cpp
          cpu_orb.cpp
          cpu_patches.cpp
          gpu_orb.cpp
          layout.cpp
          orb.cpp
          params.cpp)
saccade_add_kernels(saccade_core kOrbProgram kernels/orb.h)
