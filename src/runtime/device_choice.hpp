// Which device a request gets, and why the others are passed over.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/device_context.hpp"
#include "runtime/gpu_api.hpp"
#include "saccade/device.hpp"

namespace saccade::detail {

struct GpuApi {
  Backend backend;
  std::function<std::vector<GpuCandidate>()> find_devices;
  /// For a machine on which it finds no GPU: what to do if one is there all the same, or else
  /// nothing.
  std::function<std::string()> cure_for_unseen_gpu = [] { return ""; };
};

// `apis` are in order of preference; the CPU comes after them.
std::shared_ptr<DeviceContext> open_device(const DeviceOptions& options,
                                           std::span<const GpuApi> apis);
std::vector<DeviceInfo> describe_devices(std::span<const GpuApi> apis);

}  // namespace saccade::detail
