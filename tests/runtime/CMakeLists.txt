saccade_add_test(runtime SOURCES device_test.cpp dialect_test.cpp plan_test.cpp
                                 program_cache_test.cpp)
saccade_add_kernels(runtime_test kProbeProgram kernels/probes.h)
# Machine code for one architecture and no PTX: every other GPU must refuse it by name.
saccade_add_kernels(runtime_test kProgramForAnotherGpu kernels/probes.h CUDA_ONLY GENCODE
                    -gencode=arch=compute_75,code=sm_75)
saccade_test_under_oclgrind(runtime "Dialect*/opencl")
