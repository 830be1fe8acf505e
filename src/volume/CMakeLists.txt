target_sources(
  saccade_core
  PRIVATE cpu_fusion.cpp
          cpu_painting.cpp
          cpu_raycast.cpp
          cpu_volume.cpp
          cube_cases.cpp
          dense_grid.cpp
          gpu_volume.cpp
          meshing.cpp
          tsdf_volume.cpp
          volume.cpp)
saccade_add_kernels(saccade_core kVolumeProgram kernels/volume.h)
