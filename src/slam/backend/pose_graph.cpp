#include "slam/backend/pose_graph.hpp"

#include <Eigen/Geometry>
#include <Eigen/SparseCholesky>

namespace saccade::detail {
namespace {

using Vector6 = Eigen::Matrix<double, 6, 1>;
using Matrix6 = Eigen::Matrix<double, 6, 6, Eigen::RowMajor>;
using Rotation = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;

constexpr int kMostIterations = 8;
// In metres and radians: far under any voxel.
constexpr double kSmallStep = 1e-4;

Rotation cross_matrix(const Eigen::Vector3d& vector) {
  return Rotation{
      {0, -vector.z(), vector.y()}, {vector.z(), 0, -vector.x()}, {-vector.y(), vector.x(), 0}};
}

/// The links' normal equations, in the steps of all poses but the first.
struct NormalEquations {
  void add(const PoseEdge& link, const LinkError& found, const Vector6& weights) {
    const std::array<int, 2> places{6 * (link.first - 1), 6 * (link.second - 1)};
    const std::array<Matrix6, 2> jacobians{Matrix6(found.d_error_d_first.data()),
                                           Matrix6(found.d_error_d_second.data())};
    for (int one = 0; one < 2; ++one) {
      if (places[one] < 0) continue;
      const Matrix6 weighted = jacobians[one].transpose() * weights.asDiagonal();
      gradient.segment<6>(places[one]) += weighted * Vector6(found.error.data());
      for (int other = 0; other < 2; ++other) {
        if (places[other] < 0 || places[other] > places[one]) continue;
        const Matrix6 block = weighted * jacobians[other];
        for (int at = 0; at < block.size(); ++at) {
          lower.emplace_back(places[one] + at / 6, places[other] + at % 6, block(at));
        }
      }
    }
  }

  Eigen::VectorXd gradient;
  std::vector<Eigen::Triplet<double>> lower;
};

}  // namespace

// The error is the motion that is left over: its shift, and twice its quaternion's vector part,
// which is the turn itself while that is small.
LinkError link_error(const PoseEdge& link, const Pose& world_from_first,
                     const Pose& world_from_second) {
  const Pose first_from_second = inverse(world_from_first) * world_from_second;
  const Pose left_over = inverse(link.first_from_second) * first_from_second;
  const Rotation turn(left_over.rotation.data());
  Eigen::Quaterniond quaternion(turn);
  if (quaternion.w() < 0) quaternion.coeffs() *= -1;

  LinkError found;
  Vector6::Map(found.error.data()) << Eigen::Vector3d(left_over.translation.data()),
      2 * quaternion.vec();
  auto by_second = Matrix6::Map(found.d_error_d_second.data());
  by_second.topLeftCorner<3, 3>() = turn;
  by_second.bottomRightCorner<3, 3>() =
      quaternion.w() * Rotation::Identity() + cross_matrix(quaternion.vec());

  // A motion of the first pose is the opposite motion of the second, seen from there.
  const Pose second_from_first = inverse(first_from_second);
  const Rotation back(second_from_first.rotation.data());
  Matrix6 adjoint = Matrix6::Zero();
  adjoint.topLeftCorner<3, 3>() = adjoint.bottomRightCorner<3, 3>() = back;
  adjoint.topRightCorner<3, 3>() =
      cross_matrix(Eigen::Vector3d(second_from_first.translation.data())) * back;
  Matrix6::Map(found.d_error_d_first.data()) = -by_second * adjoint;
  return found;
}

Pose stepped(const Pose& pose, const std::array<double, 6>& motion) {
  const Eigen::Vector3d turn(motion.data() + 3);
  Pose step{.translation = {motion[0], motion[1], motion[2]}};
  Rotation::Map(step.rotation.data()) = Eigen::AngleAxisd(turn.norm(), turn.normalized()).matrix();
  return pose * step;
}

std::vector<Pose> relax(std::vector<Pose> poses, std::span<const PoseEdge> links, double lever) {
  if (poses.size() < 2) return poses;
  const auto unknowns = static_cast<Eigen::Index>(6 * (poses.size() - 1));
  const Vector6 weights{1, 1, 1, lever * lever, lever * lever, lever * lever};
  Eigen::SparseMatrix<double> hessian(unknowns, unknowns);
  Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> solver;
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    NormalEquations equations{Eigen::VectorXd::Zero(unknowns)};
    for (const PoseEdge& link : links) {
      equations.add(link, link_error(link, poses[link.first], poses[link.second]),
                    link.weight * weights);
    }
    hessian.setFromTriplets(equations.lower.begin(), equations.lower.end());
    if (iteration == 0) solver.analyzePattern(hessian);
    solver.factorize(hessian);
    if (solver.info() != Eigen::Success) break;
    const Eigen::VectorXd step = solver.solve(-equations.gradient);
    for (std::size_t index = 1; index < poses.size(); ++index) {
      std::array<double, 6> motion{};
      std::copy_n(step.data() + 6 * (index - 1), 6, motion.begin());
      poses[index] = stepped(poses[index], motion);
    }
    if (step.lpNorm<Eigen::Infinity>() < kSmallStep) break;
  }
  return poses;
}

}  // namespace saccade::detail
