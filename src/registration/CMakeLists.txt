target_sources(
  saccade_core
  PRIVATE cpu_features.cpp
          cpu_sampling.cpp
          cpu_stages.cpp
          cpu_views.cpp
          gpu_stages.cpp
          gpu_views.cpp
          registration.cpp
          surf_matches.cpp
          tilted_views.cpp)
saccade_add_kernels(saccade_core kRegistrationProgram kernels/registration.h)
