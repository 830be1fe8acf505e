#include "saccade/trajectory.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <tuple>

#include "io/rigid.hpp"

namespace saccade {
namespace {

/// In seconds; the default of the TUM benchmark's associate.py.
constexpr double kMaxTimeDifference = 0.02;

struct Candidate {
  double difference = 0;
  double timestamp = 0;
  std::size_t query = 0;
  std::size_t pose = 0;
};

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
  Trajectory poses = finite_poses(trajectory);
  std::ranges::stable_sort(poses, {}, &StampedPose::timestamp);

  std::vector<Candidate> candidates;
  for (std::size_t query = 0; query < timestamps.size(); ++query) {
    const double time = timestamps[query];
    const auto first = std::ranges::partition_point(poses, [&](const StampedPose& pose) {
      return time - pose.timestamp >= kMaxTimeDifference;
    });
    for (auto i = static_cast<std::size_t>(first - poses.begin());
         i < poses.size() && poses[i].timestamp - time < kMaxTimeDifference; ++i) {
      candidates.push_back({std::abs(poses[i].timestamp - time), time, query, i});
    }
  }
  std::ranges::sort(candidates, {}, [](const Candidate& candidate) {
    return std::tie(candidate.difference, candidate.timestamp, candidate.query, candidate.pose);
  });

  std::vector<std::optional<Pose>> paired(timestamps.size());
  std::vector<bool> taken(poses.size());
  for (const Candidate& candidate : candidates) {
    if (!paired[candidate.query] && !taken[candidate.pose]) {
      paired[candidate.query] = poses[candidate.pose].world_from_camera;
      taken[candidate.pose] = true;
    }
  }
  return paired;
}

std::optional<TrajectoryError> absolute_trajectory_error(const Trajectory& estimate,
                                                         const Trajectory& truth) {
  const Trajectory poses = finite_poses(estimate);
  std::vector<double> timestamps;
  std::ranges::transform(poses, std::back_inserter(timestamps), &StampedPose::timestamp);
  const std::vector<std::optional<Pose>> true_poses = poses_at(truth, timestamps);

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
