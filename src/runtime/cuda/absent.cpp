// The CUDA back end of a build that has none.
#include "runtime/gpu_api.hpp"
#include "saccade/error.hpp"

namespace saccade::detail {

std::vector<GpuCandidate> find_cuda_devices() {
  throw DeviceFailure("this build has no CUDA; build again with nvcc on the PATH");
}

}  // namespace saccade::detail
