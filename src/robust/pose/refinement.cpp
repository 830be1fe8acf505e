#include "robust/pose/refinement.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>
#include <Eigen/SVD>

namespace saccade::detail {
namespace {

using RowMatrix3 = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;
using Step = Eigen::Matrix<double, kMaxFreedoms, 1>;

// This share of the diagonal is added to it, which covers the rounding of sums in float.
constexpr double kDamping = 1e-6;
// The longest step, in radians or in shares of a unit matrix.
constexpr double kMaxStep = 0.3;
// Points count as flat if their variance across the plane is under this share of that along it.
constexpr double kFlatVariance = 0.01;

using Svd = Eigen::JacobiSVD<RowMatrix3>;

Svd svd_of(const RowMatrix3& matrix) {
  return Svd(matrix.allFinite() ? matrix : RowMatrix3::Zero().eval(),
             Eigen::ComputeFullU | Eigen::ComputeFullV);
}

/// The singular vectors of a matrix whose third singular value is taken for 0, and the other two.
struct RankTwo {
  Eigen::Matrix3d left;
  Eigen::Matrix3d right;
  Eigen::Vector2d values;
};

/// A fit takes a hundred of these, and this closed form is several times as fast as Jacobi's
/// method.
RankTwo rank_two_of(const RowMatrix3& given) {
  const RowMatrix3 matrix = given.allFinite() ? given : RowMatrix3::Zero().eval();
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
  solver.computeDirect(matrix.transpose() * matrix);
  RankTwo parts{.right = solver.eigenvectors().rowwise().reverse()};
  const Eigen::Vector3d first = matrix * parts.right.col(0);
  const Eigen::Vector3d second = matrix * parts.right.col(1);
  parts.values = {first.norm(), second.norm()};
  parts.left.col(0) = first.normalized();
  parts.left.col(2) = first.cross(second).normalized();
  parts.left.col(1) = parts.left.col(2).cross(parts.left.col(0));
  return parts;
}

std::array<double, 9> entries_of(const RowMatrix3& matrix) {
  std::array<double, 9> entries{};
  RowMatrix3::Map(entries.data()) = matrix;
  return entries;
}

struct Solution {
  Step step;
  double gain;
};

/// Parameters that the model lacks have empty rows, and stay 0.
Solution solve(const PoseNormalEquations& equations) {
  Eigen::Matrix<double, kMaxFreedoms, kMaxFreedoms, Eigen::RowMajor> hessian(
      equations.hessian[0].data());
  hessian.diagonal() = hessian.diagonal().array() * (1 + kDamping) + 1e-12;
  const Step gradient(equations.gradient.data());
  const Step step = -hessian.llt().solve(gradient);
  if (!step.allFinite()) return {Step::Zero(), 0};
  return {step, -gradient.dot(step)};
}

/// The nearest matrix of that kind, of unit norm.
RowMatrix3 projected(int kind, const RankTwo& parts) {
  const Eigen::Vector2d values = kind == kEssentialModel ? Eigen::Vector2d(1, 1) : parts.values;
  return parts.left.leftCols<2>() * values.normalized().asDiagonal() *
         parts.right.leftCols<2>().transpose();
}

double refine_epipolar(const PoseTask& task, RobustLoss loss, PoseModel& model) {
  auto matrix = RowMatrix3::Map(model.data());
  const RankTwo parts = rank_two_of(matrix);
  matrix = projected(task.kind, parts);
  // These span the tangent space: the third singular value stays 0, and the first gives the scale.
  const auto outer = [&](int left, int right) -> RowMatrix3 {
    return parts.left.col(left) * parts.right.col(right).transpose();
  };
  const std::array directions{entries_of(outer(0, 2)),
                              entries_of(outer(1, 2)),
                              entries_of(outer(2, 0)),
                              entries_of(outer(2, 1)),
                              entries_of(outer(0, 1) - outer(1, 0)),
                              entries_of(outer(0, 1) + outer(1, 0)),
                              entries_of(outer(1, 1))};
  auto [step, gain] = solve(linearize_pose(task, model, directions, loss));
  step *= kMaxStep / std::max(step.norm(), kMaxStep);
  for (int index = 0; index < kMaxFreedoms; ++index)
    matrix += step[index] * RowMatrix3::Map(directions[index].data());
  matrix = projected(task.kind, rank_two_of(matrix));
  return gain;
}

double refine_absolute(const PoseTask& task, RobustLoss loss, PoseModel& model) {
  auto rotation = RowMatrix3::Map(model.data());
  auto [step, gain] = solve(linearize_pose(task, model, {}, loss));
  step *= kMaxStep / std::max(step.head<3>().norm(), kMaxStep);
  const Eigen::Quaterniond turn(1, step[0] / 2, step[1] / 2, step[2] / 2);
  rotation = (turn * Eigen::Quaterniond(RowMatrix3(rotation))).normalized().toRotationMatrix();
  Eigen::Vector3d::Map(&model[9]) += step.segment<3>(3);
  return gain;
}

RowMatrix3 reflection_along(const Eigen::Vector3d& normal) {
  return RowMatrix3::Identity() - 2 * normal * normal.transpose();
}

}  // namespace

double refine_once(const PoseTask& task, RobustLoss loss, PoseModel& model) {
  return (task.kind == kAbsoluteModel ? refine_absolute : refine_epipolar)(task, loss, model);
}

std::array<Pose, 4> motions_of(const PoseModel& essential) {
  const RankTwo parts = rank_two_of(RowMatrix3::Map(essential.data()));
  RowMatrix3 quarter_turn;
  quarter_turn << 0, -1, 0, 1, 0, 0, 0, 0, 1;
  std::array<Pose, 4> motions;
  for (int index = 0; index < 4; ++index) {
    const RowMatrix3 turn = index < 2 ? quarter_turn : RowMatrix3(quarter_turn.transpose());
    const RowMatrix3 rotation = parts.left * turn * parts.right.transpose();
    motions[index].rotation = entries_of(rotation * (rotation.determinant() < 0 ? -1 : 1));
    Eigen::Vector3d::Map(motions[index].translation.data()) =
        parts.left.col(2) * (index % 2 == 0 ? 1 : -1);
  }
  return motions;
}

std::array<double, 9> fit_rotation(const MatchColumns& matches, std::span<const int> rows) {
  RowMatrix3 sum = RowMatrix3::Zero();
  for (const int row : rows) {
    const Eigen::Vector3d first(matches.at(row, 0), matches.at(row, 1), 1);
    const Eigen::Vector3d second(matches.at(row, 3), matches.at(row, 4), 1);
    sum += second * first.transpose() / std::sqrt(first.squaredNorm() * second.squaredNorm());
  }
  const Svd svd = svd_of(sum);
  const Eigen::Vector3d signs(1, 1, svd.matrixU().determinant() * svd.matrixV().determinant());
  return entries_of(svd.matrixU() * signs.asDiagonal() * svd.matrixV().transpose());
}

std::optional<PoseModel> mirrored_pose(const MatchColumns& matches, const PoseModel& model) {
  Eigen::Vector3d centre = Eigen::Vector3d::Zero();
  RowMatrix3 moments = RowMatrix3::Zero();
  for (int row = 0; row < matches.count; ++row) {
    const Eigen::Vector3d point(matches.at(row, 3), matches.at(row, 4), matches.at(row, 5));
    centre += point;
    moments += point * point.transpose();
  }
  centre /= matches.count;
  const Svd svd = svd_of(moments / matches.count - centre * centre.transpose());
  if (svd.singularValues()[2] >= kFlatVariance * svd.singularValues()[0]) return std::nullopt;
  const RowMatrix3 rotation = RowMatrix3::Map(model.data());
  const Eigen::Vector3d seen = rotation * centre + Eigen::Vector3d::Map(&model[9]);
  const RowMatrix3 other =
      reflection_along(seen.normalized()) * rotation * reflection_along(svd.matrixV().col(2));
  PoseModel mirrored{};
  RowMatrix3::Map(mirrored.data()) = other;
  Eigen::Vector3d::Map(&mirrored[9]) = seen - other * centre;
  return mirrored;
}

}  // namespace saccade::detail
