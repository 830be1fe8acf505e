target_sources(saccade_core PRIVATE child_process.cpp file.cpp outputs.cpp pipe_reader.cpp gpu_makers.cpp system.cpp)
