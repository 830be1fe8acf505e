target_sources(
  saccade_core
  PRIVATE cpu_flow.cpp
          cpu_refine.cpp
          cpu_resample.cpp
          cpu_search.cpp
          cpu_seeding.cpp
          flow.cpp
          gpu_flow.cpp
          gpu_seeding.cpp
          schedule.cpp)
saccade_add_kernels(saccade_core kFlowProgram kernels/flow.h)
