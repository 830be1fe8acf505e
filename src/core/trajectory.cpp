#include "saccade/trajectory.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "core/association.hpp"
#include "core/rigid.hpp"

namespace saccade {
namespace {

Trajectory finite_poses(const Trajectory& trajectory) {
  Trajectory finite;
  std::ranges::copy_if(trajectory, std::back_inserter(finite), [](const StampedPose& pose) {
    return std::isfinite(pose.timestamp) && detail::is_finite(pose.world_from_camera);
  });
  return finite;
}

}  // namespace

std::vector<std::optional<Pose>> poses_at(const Trajectory& trajectory,
                                          const std::vector<double>& timestamps) {
  const Trajectory poses = finite_poses(trajectory);
  const auto partners = detail::associate(timestamps, detail::timestamps_of(poses));
  std::vector<std::optional<Pose>> paired(timestamps.size());
  for (std::size_t i = 0; i < paired.size(); ++i) {
    if (const std::optional<std::size_t>& partner = partners[i]) {
      paired[i] = poses[*partner].world_from_camera;
    }
  }
  return paired;
}

std::optional<TrajectoryError> absolute_trajectory_error(const Trajectory& estimate,
                                                         const Trajectory& truth) {
  const Trajectory poses = finite_poses(estimate);
  const std::vector<std::optional<Pose>> true_poses = poses_at(truth, detail::timestamps_of(poses));

  std::vector<detail::Position> estimated_positions;
  std::vector<detail::Position> true_positions;
  for (std::size_t i = 0; i < poses.size(); ++i) {
    if (const std::optional<Pose>& true_pose = true_poses[i]) {
      estimated_positions.push_back(poses[i].world_from_camera.translation);
      true_positions.push_back(true_pose->translation);
    }
  }
  if (true_positions.size() < 2) {
    return std::nullopt;
  }
  const detail::RigidFit fit = detail::fit_rigid(estimated_positions, true_positions);
  return TrajectoryError{
      .rmse = fit.rmse, .pairs = true_positions.size(), .truth_from_estimate = fit.motion};
}

}  // namespace saccade
