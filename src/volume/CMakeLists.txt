target_sources(
  saccade_core
  PRIVATE cell_regions.cpp
          cpu_color_fusion.cpp
          cpu_fusion.cpp
          cpu_raycast.cpp
          cube_cases.cpp
          dense_grid.cpp
          eraser.cpp
          free_space.cpp
          free_space_passes.cpp
          integrator.cpp
          mesh_tiles.cpp
          mesher.cpp
          moving_mask.cpp
          raycaster.cpp
          sampler.cpp
          tsdf_volume.cpp
          view_index.cpp
          volume.cpp
          voxel_pool.cpp)
saccade_add_kernels(saccade_core kVolumeProgram kernels/volume.h)
