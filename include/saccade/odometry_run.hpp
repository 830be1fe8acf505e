// A whole run of stereo odometry over a recording, as `saccade odometry` does it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "saccade/odometry.hpp"
#include "saccade/sequence.hpp"
#include "saccade/trajectory.hpp"

namespace saccade {

struct OdometryRunOptions {
  /// This folder is made, and gets trajectory.txt and frames.csv. Without it, the results are only
  /// returned.
  std::optional<std::filesystem::path> output = std::nullopt;
  StereoOdometryOptions odometry{};
  /// These say how the recording is read. Its `frames`, `threads`, `rig` and stereo topics count.
  SequenceOptions sequence{};
  /// The trajectory is scored against the poses in this file, not the recording's own.
  std::optional<std::filesystem::path> truth = std::nullopt;
  /// It is told the number of frames that are done, and of all, after each. True ends the run, and
  /// the work so far is kept.
  std::function<bool(std::size_t, std::size_t)> on_progress = nullptr;
};

/// If no frame had a pose, the trajectory is empty and nothing is written.
struct OdometryRun {
  /// It has the left camera's poses in the first segment.
  Trajectory trajectory;
  /// These follow it, each in a world of its own. The output folder has them in segment-1,
  /// segment-2 and so on.
  std::vector<Trajectory> segments;
  Trajectory truth;  ///< It is empty if there is no ground truth.
  /// It is the trajectory's error against the truth, if at least two poses pair up.
  std::optional<TrajectoryError> ate;
  /// Each is a sentence for the user about something doubtful or left out.
  std::vector<std::string> warnings;
  std::string layout;       ///< It is Sequence::layout().
  StereoRig rig;            ///< The images were taken to come from this rig.
  std::size_t frames = 0;   ///< It counts the pairs that were read.
  std::size_t tracked = 0;  ///< It counts the poses in `trajectory`.
  double length = 0;        ///< It is that path's, in metres.
  double milliseconds = 0;  ///< It is the median frame's time, without reading.
};

/// Runs StereoOdometry over a stereo recording. If a frame cannot be read, the work so far is
/// written before the exception is passed on.
OdometryRun run_odometry(const Device& device, const std::filesystem::path& path,
                         const OdometryRunOptions& options = {});

}  // namespace saccade
