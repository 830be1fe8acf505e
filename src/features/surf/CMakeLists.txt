if(NOT SACCADE_SURF)
  target_sources(saccade_core PRIVATE absent.cpp)
  return()
endif()

target_sources(saccade_core PRIVATE cpu_blobs.cpp cpu_patches.cpp cpu_surf.cpp gpu_surf.cpp
                                    layout.cpp surf.cpp)
saccade_add_kernels(saccade_core kSurfProgram kernels/surf.h)
