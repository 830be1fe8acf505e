// A camera's path, and its error against the true one.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "saccade/geometry.hpp"

namespace saccade {

struct StampedPose {
  double timestamp = 0;  ///< In seconds; the frame's number where a recording has no clock.
  Pose world_from_camera;
};

using Trajectory = std::vector<StampedPose>;

/// The pose for each timestamp, paired as the TUM benchmark does: strictly under 0.02 s apart,
/// closest first, each pose once, with no interpolation. Poses that are not finite are left out.
std::vector<std::optional<Pose>> poses_at(const Trajectory& trajectory,
                                          const std::vector<double>& timestamps);

struct TrajectoryError {
  double rmse = 0;           ///< Of the aligned positions, in metres.
  std::size_t pairs = 0;     ///< How many of the estimate's poses had a true one.
  Pose truth_from_estimate;  ///< The alignment, which also takes a mesh into the truth's world.
};

/// The TUM benchmark's ATE: pairs the poses as poses_at() does, then fits one rotation and
/// translation to the positions by least squares. Nothing if there are fewer than two pairs.
std::optional<TrajectoryError> absolute_trajectory_error(const Trajectory& estimate,
                                                         const Trajectory& truth);

}  // namespace saccade
