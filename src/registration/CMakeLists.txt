target_sources(
  saccade_core
  PRIVATE aligner.cpp
          blob_matches.cpp
          cpu_features.cpp
          cpu_sampling.cpp
          cpu_stages.cpp
          cpu_views.cpp
          fourier.cpp
          gpu_stages.cpp
          gpu_views.cpp
          gradient_field.cpp
          image_pyramid.cpp
          keypoint_guesses.cpp
          model_search.cpp
          overlap_check.cpp
          planar_maps.cpp
          registration.cpp
          shift_search.cpp
          tilted_views.cpp)
saccade_add_kernels(saccade_core kRegistrationProgram kernels/registration.h)
