#include "slam/backend/reduced_system.hpp"

#include <Eigen/SparseCholesky>
#include <algorithm>
#include <cmath>

namespace saccade::detail {

ReducedSystem::ReducedSystem(int keyframes)
    : blocks(keyframes),
      border(Eigen::MatrixXd::Zero(kCalibrationUnknowns, 6 * keyframes + kCalibrationUnknowns)),
      gradient(Eigen::VectorXd::Zero(border.cols())) {}

Matrix6& ReducedSystem::block(int row, int column) {
  return blocks[row].try_emplace(column, Matrix6::Zero()).first->second;
}

void ReducedSystem::add_edge(const PoseEdge& edge, const EdgeResidual& residual,
                             const Matrix6& hessian, const Vector6& pull,
                             const CalibrationRows& calibration_rows) {
  // Read column by column, the Jacobians come out transposed.
  const std::array ends{std::pair(edge.first, Matrix6(residual.d_error_d_first.data())),
                        std::pair(edge.second, Matrix6(residual.d_error_d_second.data()))};
  for (const auto& [row, own] : ends) {
    gradient.segment<6>(6 * row) += own * pull;
    border.middleCols<6>(6 * row) += calibration_rows.lazyProduct(own.transpose());
    for (const auto& [column, other] : ends) {
      if (column <= row) block(row, column) += own * hessian * other.transpose();
    }
  }
}

Eigen::VectorXd ReducedSystem::solve() const {
  const auto unknowns = static_cast<int>(gradient.size());
  std::vector<Eigen::Triplet<double>> lower;
  const auto enter = [&](int row, int column, double value) {
    if (column >= 6 && column <= row && value != 0) lower.emplace_back(row - 6, column - 6, value);
  };
  for (int row = 0; row < std::ssize(blocks); ++row) {
    for (const auto& [column, values] : blocks[row]) {
      for (int at = 0; at < values.size(); ++at)
        enter(6 * row + at % 6, 6 * column + at / 6, values(at));
    }
  }
  for (int column = 0; column < unknowns; ++column) {
    for (int row = 0; row < kCalibrationUnknowns; ++row)
      enter(unknowns - kCalibrationUnknowns + row, column, border(row, column));
  }
  Eigen::SparseMatrix<double> hessian(unknowns - 6, unknowns - 6);
  hessian.setFromTriplets(lower.begin(), lower.end());
  const Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> solver(hessian);
  if (solver.info() != Eigen::Success) return Eigen::VectorXd::Constant(unknowns, NAN);
  Eigen::VectorXd step = Eigen::VectorXd::Zero(unknowns);
  step.tail(unknowns - 6) = solver.solve(-gradient.tail(unknowns - 6));
  return step;
}

void apply_step(const Eigen::VectorXd& step, std::span<Pose> poses) {
  for (std::size_t index = 1; index < poses.size(); ++index) {
    std::array<double, 6> motion{};
    std::copy_n(step.data() + 6 * index, 6, motion.begin());
    poses[index] = retract(poses[index], motion);
  }
}

}  // namespace saccade::detail
