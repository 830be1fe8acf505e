// What the flags of `saccade slam` ask for, and the run that they start.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

#include "commands/kfusion_extras.hpp"
#include "common/command.hpp"
#include "saccade/scan.hpp"

namespace saccade::cli {

inline constexpr std::size_t kMegabyte = std::size_t{1} << 20U;

struct ScanRequest {
  std::filesystem::path recording;
  ScanOptions options;
  ExtrasRequest extras;
  // These files are written only if they are named.
  std::filesystem::path trajectory;
  std::filesystem::path point_cloud;
  std::filesystem::path plot;
  bool print_poses = false;  ///< Each frame's pose goes to stdout as soon as it is known.

  /// The outputs besides the three in the scan's folder.
  [[nodiscard]] std::vector<std::filesystem::path> other_outputs() const;
};

/// Throws if the scan cannot start. Once it has, a bad frame or an interrupt ends it early, as the
/// report's failure, and what there is gets written.
Report run_scan(const Device& device, const ScanRequest& request);

}  // namespace saccade::cli
