// Tells which GPUs a machine has without asking their compute drivers, which may be missing.
#pragma once

#include <filesystem>

namespace saccade::detail {

struct GpuMakers {
  bool nvidia = false;
  bool amd = false;
  bool intel = false;
  bool arm = false;
};

/// It goes by the kernel's device files under `root`, so a container has only those that it is
/// given.
GpuMakers find_gpu_makers(const std::filesystem::path& root = "/");

}  // namespace saccade::detail
