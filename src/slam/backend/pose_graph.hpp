// Pose-graph optimisation on SE(3).
#pragma once

#include <array>
#include <span>
#include <vector>

#include "slam/map/keyframe_graph.hpp"

namespace saccade::detail {

/// An edge's residual, and its Jacobians by each pose's increment in retract().
/// All are in the order (tx, ty, tz, rx, ry, rz), and the matrices are row by row.
struct EdgeResidual {
  std::array<double, 6> error{};
  std::array<double, 36> d_error_d_first{};
  std::array<double, 36> d_error_d_second{};
};

EdgeResidual edge_residual(const PoseEdge& edge, const Pose& world_from_first,
                           const Pose& world_from_second);

/// Applies an increment in the pose's own frame: a translation, and a rotation vector.
Pose retract(const Pose& pose, const std::array<double, 6>& motion);

/// An edge with its inverse covariance, row by row, in the order of EdgeResidual's error.
struct PoseConstraint {
  PoseEdge edge;
  std::array<double, 36> information{};
};

/// The constraint that has these standard deviations along and about each axis.
PoseConstraint isotropic_constraint(const PoseEdge& edge, double metres, double radians);

/// The square of the constraint's Mahalanobis error at these poses.
double squared_sigmas(const PoseConstraint& constraint, std::span<const Pose> poses);

/// The poses that fit the constraints best, by Gauss-Newton from the given ones. The first is held
/// fixed, and the constraints must connect the rest to it. Under the Cauchy loss, one that is
/// `cauchy_sigmas` wrong has half of its weight.
std::vector<Pose> optimize_pose_graph(std::vector<Pose> poses,
                                      std::span<const PoseConstraint> constraints,
                                      double cauchy_sigmas);

/// The same by plain least squares. A radian of error counts as much as `rotation_weight` metres.
std::vector<Pose> optimize_pose_graph(std::vector<Pose> poses, std::span<const PoseEdge> edges,
                                      double rotation_weight);

}  // namespace saccade::detail
