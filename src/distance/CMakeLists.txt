target_sources(saccade_core PRIVATE cpu_distances.cpp distance_field.cpp gpu_distances.cpp)
saccade_add_kernels(saccade_core kDistanceProgram kernels/distance.h)
