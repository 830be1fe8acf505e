#include "slam/backend/pose_graph.hpp"

#include <Eigen/Geometry>
#include <Eigen/SparseCholesky>
#include <limits>

namespace saccade::detail {
namespace {

using Vector6 = Eigen::Matrix<double, 6, 1>;
using RowMatrix6 = Eigen::Matrix<double, 6, 6, Eigen::RowMajor>;
using RowMatrix3 = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;

constexpr int kMaxGraphIterations = 8;
// In metres and radians: a smaller step ends the iterations. It is far under any voxel.
constexpr double kConvergedStep = 1e-4;

RowMatrix3 skew_symmetric(const Eigen::Vector3d& vector) {
  return RowMatrix3{
      {0, -vector.z(), vector.y()}, {vector.z(), 0, -vector.x()}, {-vector.y(), vector.x(), 0}};
}

/// The edges' normal equations, in the increments of all poses but the first.
struct NormalEquations {
  void add(const PoseEdge& edge, const EdgeResidual& residual, const RowMatrix6& information) {
    const std::array<int, 2> offsets{6 * (edge.first - 1), 6 * (edge.second - 1)};
    const std::array<RowMatrix6, 2> jacobians{RowMatrix6(residual.d_error_d_first.data()),
                                              RowMatrix6(residual.d_error_d_second.data())};
    for (int one = 0; one < 2; ++one) {
      if (offsets[one] < 0) continue;
      const RowMatrix6 weighted = jacobians[one].transpose() * information;
      gradient.segment<6>(offsets[one]) += weighted * Vector6(residual.error.data());
      for (int other = 0; other < 2; ++other) {
        if (offsets[other] < 0 || offsets[other] > offsets[one]) continue;
        const RowMatrix6 block = weighted * jacobians[other];
        for (int at = 0; at < block.size(); ++at) {
          lower.emplace_back(offsets[one] + at / 6, offsets[other] + at % 6, block(at));
        }
      }
    }
  }

  Eigen::VectorXd gradient;
  std::vector<Eigen::Triplet<double>> lower;
};

}  // namespace

// The residual is of the pose measured^-1 * estimated: its translation, and twice its quaternion's
// vector part, which is the rotation vector while that is small.
EdgeResidual edge_residual(const PoseEdge& edge, const Pose& world_from_first,
                           const Pose& world_from_second) {
  const Pose first_from_second = inverse(world_from_first) * world_from_second;
  const Pose error_pose = inverse(edge.first_from_second) * first_from_second;
  const RowMatrix3 rotation(error_pose.rotation.data());
  Eigen::Quaterniond quaternion(rotation);
  if (quaternion.w() < 0) quaternion.coeffs() *= -1;

  EdgeResidual residual;
  Vector6::Map(residual.error.data()) << Eigen::Vector3d(error_pose.translation.data()),
      2 * quaternion.vec();
  auto d_second = RowMatrix6::Map(residual.d_error_d_second.data());
  d_second.topLeftCorner<3, 3>() = rotation;
  d_second.bottomRightCorner<3, 3>() =
      quaternion.w() * RowMatrix3::Identity() + skew_symmetric(quaternion.vec());

  // An increment of the first pose acts as the opposite increment of the second, carried into the
  // second's frame by the adjoint.
  const Pose second_from_first = inverse(first_from_second);
  const RowMatrix3 back(second_from_first.rotation.data());
  RowMatrix6 adjoint = RowMatrix6::Zero();
  adjoint.topLeftCorner<3, 3>() = adjoint.bottomRightCorner<3, 3>() = back;
  adjoint.topRightCorner<3, 3>() =
      skew_symmetric(Eigen::Vector3d(second_from_first.translation.data())) * back;
  RowMatrix6::Map(residual.d_error_d_first.data()) = -d_second * adjoint;
  return residual;
}

Pose retract(const Pose& pose, const std::array<double, 6>& motion) {
  const Eigen::Vector3d rotation(motion.data() + 3);
  Pose step{.translation = {motion[0], motion[1], motion[2]}};
  RowMatrix3::Map(step.rotation.data()) =
      Eigen::AngleAxisd(rotation.norm(), rotation.normalized()).matrix();
  return pose * step;
}

PoseConstraint isotropic_constraint(const PoseEdge& edge, double metres, double radians) {
  PoseConstraint constraint{edge};
  for (int axis = 0; axis < 6; ++axis) {
    constraint.information[7 * axis] = edge.weight * std::pow(axis < 3 ? metres : radians, -2);
  }
  return constraint;
}

double squared_sigmas(const PoseConstraint& constraint, std::span<const Pose> poses) {
  const PoseEdge& edge = constraint.edge;
  const Vector6 error(edge_residual(edge, poses[edge.first], poses[edge.second]).error.data());
  return error.dot(RowMatrix6(constraint.information.data()) * error);
}

std::vector<Pose> optimize_pose_graph(std::vector<Pose> poses, std::span<const PoseEdge> edges,
                                      double rotation_weight) {
  std::vector<PoseConstraint> constraints;
  for (const PoseEdge& edge : edges) {
    constraints.push_back(isotropic_constraint(edge, 1, 1 / rotation_weight));
  }
  return optimize_pose_graph(std::move(poses), constraints,
                             std::numeric_limits<double>::infinity());
}

std::vector<Pose> optimize_pose_graph(std::vector<Pose> poses,
                                      std::span<const PoseConstraint> constraints,
                                      double cauchy_sigmas) {
  if (poses.size() < 2) return poses;
  const auto unknowns = static_cast<Eigen::Index>(6 * (poses.size() - 1));
  Eigen::SparseMatrix<double> hessian(unknowns, unknowns);
  Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> solver;
  for (int iteration = 0; iteration < kMaxGraphIterations; ++iteration) {
    NormalEquations equations{Eigen::VectorXd::Zero(unknowns)};
    for (const PoseConstraint& constraint : constraints) {
      const PoseEdge& edge = constraint.edge;
      const double weight =
          1 / (1 + squared_sigmas(constraint, poses) / (cauchy_sigmas * cauchy_sigmas));
      equations.add(edge, edge_residual(edge, poses[edge.first], poses[edge.second]),
                    weight * RowMatrix6(constraint.information.data()));
    }
    hessian.setFromTriplets(equations.lower.begin(), equations.lower.end());
    if (iteration == 0) solver.analyzePattern(hessian);
    solver.factorize(hessian);
    if (solver.info() != Eigen::Success) break;
    const Eigen::VectorXd step = solver.solve(-equations.gradient);
    for (std::size_t index = 1; index < poses.size(); ++index) {
      std::array<double, 6> motion{};
      std::copy_n(step.data() + 6 * (index - 1), 6, motion.begin());
      poses[index] = retract(poses[index], motion);
    }
    if (step.lpNorm<Eigen::Infinity>() < kConvergedStep) break;
  }
  return poses;
}

}  // namespace saccade::detail
