// The CUDA back end of a build that has none.
#include "runtime/gpu_api.hpp"
#include "saccade/error.hpp"

namespace saccade::detail {

const char* const kCudaCure = "the CUDA toolkit must be 12 or later";

std::vector<GpuCandidate> find_cuda_devices() {
  throw DeviceFailure("this build has no CUDA; build again with nvcc on the PATH");
}

}  // namespace saccade::detail
