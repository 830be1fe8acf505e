#include "platform/gpu_makers.hpp"

#include <fstream>
#include <string>

namespace saccade::detail {

GpuMakers find_gpu_makers(const std::filesystem::path& root) {
  std::error_code ignored;
  const auto has = [&](const char* device) { return exists(root / "dev" / device, ignored); };
  // A Jetson's GPU has one of the last two.
  GpuMakers makers{.nvidia = has("nvidiactl") || has("nvgpu") || has("nvhost-gpu"),
                   .arm = has("mali0")};
  for (const auto& node : std::filesystem::directory_iterator(root / "dev/dri", ignored)) {
    const std::string name = node.path().filename();
    if (!name.starts_with("render")) continue;
    std::string pci_vendor;
    std::ifstream(root / "sys/class/drm" / name / "device/vendor") >> pci_vendor;
    makers.nvidia |= pci_vendor == "0x10de";
    makers.amd |= pci_vendor == "0x1002";
    makers.intel |= pci_vendor == "0x8086";
  }
  return makers;
}

}  // namespace saccade::detail
