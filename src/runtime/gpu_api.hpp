// The entry points of the two GPU back ends.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runtime/gpu.hpp"
#include "saccade/device.hpp"

namespace saccade::detail {

/// A device that an API reports, before anything has been tried on it.
struct GpuCandidate {
  std::string name;
  bool is_gpu = true;  ///< OpenCL also offers CPUs, on which our own CPU back end is faster.
  std::string remark;  ///< Something that users should know, though the device works.
  std::function<std::shared_ptr<Gpu>(const DeviceOptions&)> open;
};

// Each gives at least one device, or throws DeviceFailure with the reason that it has none.
std::vector<GpuCandidate> find_cuda_devices();
std::vector<GpuCandidate> find_opencl_devices();

/// What to do about an NVIDIA GPU that find_cuda_devices() does not find.
extern const char* const kCudaCure;

}  // namespace saccade::detail
