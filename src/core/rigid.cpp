#include "core/rigid.hpp"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>

namespace saccade::detail {
namespace {

using Matrix = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;

Eigen::Vector3d to_vector(const Position& position) { return Eigen::Vector3d(position.data()); }

Eigen::Vector3d mean(const std::vector<Position>& positions) {
  Eigen::Vector3d sum = Eigen::Vector3d::Zero();
  for (const Position& position : positions) {
    sum += to_vector(position);
  }
  return sum / static_cast<double>(positions.size());
}

}  // namespace

bool is_finite(const Pose& pose) {
  const auto finite = [](double value) { return std::isfinite(value); };
  return std::ranges::all_of(pose.rotation, finite) &&
         std::ranges::all_of(pose.translation, finite);
}

Rotation to_rotation(const Quaternion& quaternion) {
  Eigen::Quaterniond unit(quaternion.data());
  unit.coeffs() /= unit.norm();
  Rotation rotation{};
  Matrix::Map(rotation.data()) = unit.toRotationMatrix();
  return rotation;
}

Quaternion to_quaternion(const Rotation& rotation) {
  const Eigen::Quaterniond unit = Eigen::Quaterniond(Matrix(rotation.data())).normalized();
  const double sign = unit.w() < 0 ? -1 : 1;
  return {sign * unit.x(), sign * unit.y(), sign * unit.z(), sign * unit.w()};
}

bool is_nearly_rotation(const Rotation& matrix) {
  const Matrix m(matrix.data());
  return m.determinant() > 0 && (m * m.transpose()).isIdentity(0.01);
}

// Eigen::umeyama does the same with matrices of dynamic size, and is far slower to compile.
RigidFit fit_rigid(const std::vector<Position>& from, const std::vector<Position>& to) {
  const Eigen::Vector3d from_mean = mean(from);
  const Eigen::Vector3d to_mean = mean(to);
  Matrix covariance = Matrix::Zero();
  for (std::size_t i = 0; i < from.size(); ++i) {
    covariance += (to_vector(to[i]) - to_mean) * (to_vector(from[i]) - from_mean).transpose();
  }
  const Eigen::JacobiSVD<Matrix> svd(covariance, Eigen::ComputeFullU | Eigen::ComputeFullV);
  Matrix u = svd.matrixU();
  if (u.determinant() * svd.matrixV().determinant() < 0) {
    u.col(2) *= -1;
  }
  const Matrix rotation = u * svd.matrixV().transpose();

  double squares = 0;
  for (std::size_t i = 0; i < from.size(); ++i) {
    squares +=
        (rotation * (to_vector(from[i]) - from_mean) - (to_vector(to[i]) - to_mean)).squaredNorm();
  }
  RigidFit fit{.rmse = std::sqrt(squares / static_cast<double>(from.size()))};
  Matrix::Map(fit.motion.rotation.data()) = rotation;
  Eigen::Vector3d::Map(fit.motion.translation.data()) = to_mean - rotation * from_mean;
  return fit;
}

}  // namespace saccade::detail
