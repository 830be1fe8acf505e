target_sources(
  saccade_core
  PRIVATE device.cpp
          device_choice.cpp
          interrupt.cpp
          plan.cpp
          cpu/large_vector.cpp
          cpu/processor.cpp
          cpu/standby_crew.cpp
          cpu/thread_pool.cpp
          opencl/opencl_gpu.cpp
          opencl/opencl_programs.cpp
          opencl/opencl_queue.cpp
          opencl/program_cache.cpp)
target_include_directories(saccade_core SYSTEM PRIVATE ${SACCADE_OPENCL_INCLUDE_DIR})

if(SACCADE_WITH_CUDA)
  target_sources(saccade_core PRIVATE cuda/cuda_gpu.cpp cuda/cuda_plan.cpp cuda/kernel_chain.cpp)
  # Only these files: the toolkit has OpenCL headers of its own.
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE cuda_includes)
  set_source_files_properties(cuda/cuda_gpu.cpp cuda/cuda_plan.cpp cuda/kernel_chain.cpp TARGET_DIRECTORY saccade_core
                              PROPERTIES COMPILE_OPTIONS "${cuda_includes}")
  saccade_add_kernels(saccade_core kTransferProgram cuda/kernels/transfer.h CUDA_ONLY)
else()
  target_sources(saccade_core PRIVATE cuda/absent.cpp)
endif()
