target_sources(
  saccade_core
  PRIVATE color_frame.cpp
          cpu_color.cpp
          cpu_depth.cpp
          depth_cells.cpp
          gpu_depth.cpp
          surface_storage.cpp)
saccade_add_kernels(saccade_core kFrameProgram kernels/color.h)
