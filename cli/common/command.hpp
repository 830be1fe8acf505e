// What a subcommand is. To add one, define it in a file of its own, declare it here and give it a
// row in the table in main.cpp.
#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <string>

#include "common/failure.hpp"
#include "common/flags.hpp"
#include "common/json.hpp"
#include "saccade/device.hpp"

namespace saccade::cli {

/// What a subcommand found. main() prints one form or the other.
struct Report {
  double milliseconds = 0;  ///< The job's time, without files or start-up.
  Json json;                ///< main() adds "backend", "device", "milliseconds" and any "error".
  std::string text;
  /// For a job that stopped early but still has something to show. Other failures are thrown.
  std::optional<Failure> failure;
};

struct Run {
  using Function = std::function<Report(const Device&)>;

  template <std::convertible_to<Function> Callable>
  Run(Callable callable, std::function<double()> estimate = nullptr)
      : on_device(std::move(callable)), core_seconds(std::move(estimate)) {}

  /// Runs the subcommand on the device that --backend, --device and --threads chose.
  Function on_device;
  /// It is a guess of the job's time on one core, by which `auto` tells if a GPU is worth starting.
  /// Without it, one always is.
  std::function<double()> core_seconds;
};

/// Each adds its own flags, and returns what to call once they have been parsed.
Run define_bench(const Flags& flags);
Run define_demo(const Flags& flags);
Run define_devices(const Flags& flags);
Run define_features(const Flags& flags);
Run define_flow(const Flags& flags);
Run define_homography(const Flags& flags);
Run define_match(const Flags& flags);
Run define_needles(const Flags& flags);
Run define_odometry(const Flags& flags);
Run define_pose(const Flags& flags);
Run define_register(const Flags& flags);
Run define_slam(const Flags& flags);
Run define_stabilize(const Flags& flags);
Run define_stereo(const Flags& flags);
Run define_stitch(const Flags& flags);
Run define_track(const Flags& flags);

}  // namespace saccade::cli
