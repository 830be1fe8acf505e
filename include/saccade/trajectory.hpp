// A camera's path, and its error against the true one.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "saccade/geometry.hpp"

namespace saccade {

struct StampedPose {
  /// The time in seconds, or the frame's number where a recording has no clock.
  double timestamp = 0;
  /// The camera's pose at that time, in metres.
  Pose world_from_camera;
};

using Trajectory = std::vector<StampedPose>;

/// The pose for each timestamp, paired as the TUM benchmark does: strictly under 0.02 s apart,
/// closest first, each pose once, with no interpolation. Poses that are not finite are left out.
std::vector<std::optional<Pose>> poses_at(const Trajectory& trajectory,
                                          const std::vector<double>& timestamps);

struct TrajectoryError {
  /// The root mean square distance between the aligned positions and the true ones, in metres.
  double rmse = 0;
  /// How many of the estimate's poses were paired with a true one.
  std::size_t pairs = 0;
  /// The rigid alignment, which also takes a mesh into the ground truth's world.
  Pose truth_from_estimate;
};

/// The TUM benchmark's ATE: pairs the poses as poses_at() does, then fits one rotation and
/// translation to the positions by least squares. Nothing if there are fewer than two pairs.
std::optional<TrajectoryError> absolute_trajectory_error(const Trajectory& estimate,
                                                         const Trajectory& truth);

}  // namespace saccade
