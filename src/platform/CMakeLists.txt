target_sources(
  saccade_core
  PRIVATE child_process.cpp
          file.cpp
          gpu_makers.cpp
          output_file.cpp
          outputs.cpp
          pipe_reader.cpp
          random_access_file.cpp
          system.cpp)
