target_sources(
  saccade_core
  PRIVATE cpu_color_fusion.cpp
          cpu_fusion.cpp
          cpu_raycast.cpp
          cube_cases.cpp
          dense_grid.cpp
          integrator.cpp
          mesher.cpp
          raycaster.cpp
          sampler.cpp
          tsdf_volume.cpp
          view_index.cpp
          voxel_pool.cpp)
saccade_add_kernels(saccade_core kVolumeProgram kernels/volume.h)
