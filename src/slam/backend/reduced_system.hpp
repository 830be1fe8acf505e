// The normal equations of a bundle adjustment once its landmarks have been eliminated. The unknowns
// are the keyframes' increments, as retract() takes them, and then the calibration's.
#pragma once

#include <Eigen/Core>
#include <map>
#include <span>
#include <vector>

#include "slam/backend/calibration.hpp"
#include "slam/backend/pose_graph.hpp"

namespace saccade::detail {

/// The first is the logarithm of the focal length's factor, and the rest are the depth bias's.
inline constexpr int kCalibrationUnknowns = 1 + DepthBias::kTerms;
using CalibrationVector = Eigen::Matrix<double, kCalibrationUnknowns, 1>;
using CalibrationRows = Eigen::Matrix<double, kCalibrationUnknowns, 6>;
using Vector6 = Eigen::Matrix<double, 6, 1>;
using Matrix6 = Eigen::Matrix<double, 6, 6>;

struct ReducedSystem {
  explicit ReducedSystem(int keyframes);

  /// The Hessian's block for two keyframes, of which `row` must not be the older.
  Matrix6& block(int row, int column);

  /// Adds normal equations whose unknown is the error of an edge.
  void add_edge(const PoseEdge& edge, const EdgeResidual& residual, const Matrix6& hessian,
                const Vector6& pull, const CalibrationRows& calibration_rows);

  /// The Gauss-Newton step, with the first keyframe held. It is not finite if there is none.
  [[nodiscard]] Eigen::VectorXd solve() const;

  std::vector<std::map<int, Matrix6>> blocks;
  /// They are the Hessian's last rows, which belong to the calibration.
  Eigen::Matrix<double, kCalibrationUnknowns, Eigen::Dynamic> border;
  Eigen::VectorXd gradient;
};

/// Moves the keyframes by their part of ReducedSystem::solve()'s step.
void apply_step(const Eigen::VectorXd& step, std::span<Pose> poses);

}  // namespace saccade::detail
