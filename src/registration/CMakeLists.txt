target_sources(saccade_core PRIVATE cpu_stages.cpp gpu_stages.cpp registration.cpp tilted_views.cpp)
saccade_add_kernels(saccade_core kRegistrationProgram kernels/registration.h)
