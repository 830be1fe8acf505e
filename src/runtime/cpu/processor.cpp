#include "runtime/cpu/processor.hpp"

#include <fmt/core.h>
#include <hwy/targets.h>

#include <fstream>

namespace saccade::detail {

std::string processor_name() {
  std::string model = "CPU";
  std::ifstream description("/proc/cpuinfo");
  for (std::string line; std::getline(description, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) {
      model = line.substr(colon + 2);
      break;
    }
  }
  // Highway gives better instruction sets lower bits.
  const auto targets = hwy::SupportedTargets() & HWY_TARGETS;
  return fmt::format("{} ({})", model, hwy::TargetName(targets & -targets));
}

}  // namespace saccade::detail
