#include "tracking/result.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>

#include "rgbd/conversions.hpp"

namespace saccade {
namespace detail {
namespace {

using Matrix6 = Eigen::Matrix<double, 6, 6>;
using Vector6 = Eigen::Matrix<double, 6, 1>;
using Rotation = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;

Matrix6 unpack(const float* triangle) {
  Matrix6 matrix;
  for (int i = 0; i < 6; ++i) {
    for (int j = 0; j <= i; ++j) matrix(i, j) = matrix(j, i) = triangle[triangle_index(i, j)];
  }
  return matrix;
}

/// Projects a motion onto the directions that the surface constrains (solution remapping). Their
/// constraint ratios are the generalised eigenvalues of the Hessian and the displacement matrix.
Matrix6 constrained_projection(const TrackReport& report) {
  std::array<float, kTriangleSize> triangle{};
  displacement_matrix(report.degeneracy_sums, triangle.data());
  // The small addition keeps it definite when there are no points, or all are on a line.
  Matrix6 displacement = unpack(triangle.data());
  displacement += Matrix6::Identity() * (1e-6 * displacement.trace() + 1e-9);
  const Eigen::GeneralizedSelfAdjointEigenSolver<Matrix6> solver(unpack(report.degeneracy_sums),
                                                                 displacement);
  // Noise can lift an unconstrained motion a little over the threshold, but never near the ratio of
  // a constrained one.
  constexpr double kMargin = 4;
  Matrix6 projection = Matrix6::Zero();
  for (int index = 0; index < 6; ++index) {
    const Vector6 motion = solver.eigenvectors().col(index);
    if (solver.eigenvalues()[index] < kMargin * kMinConstraintRatio) continue;
    projection += motion * motion.transpose() * displacement;
  }
  return projection;
}

Pose projected(const Matrix6& projection, const Pose& motion) {
  const Eigen::AngleAxisd turn{Rotation(motion.rotation.data())};
  Vector6 step;
  step << Eigen::Vector3d(motion.translation.data()), turn.angle() * turn.axis();
  const Eigen::Matrix<float, 6, 1> kept = (projection * step).cast<float>();
  return to_pose(cayley_map({{kept[0], kept[1], kept[2]}, {kept[3], kept[4], kept[5]}}));
}

TrackingReason reason_for(int verdict) {
  switch (verdict) {
    case kTooFewReadings:
      return TrackingReason::too_few_readings;
    case kTooFewPairs:
      return TrackingReason::too_few_pairs;
    case kLargeResidual:
    case kWrongColor:
      return TrackingReason::large_residual;
    case kDegenerate:
      return TrackingReason::sliding_geometry;
    default:
      return TrackingReason::none;
  }
}

}  // namespace

TrackingResult make_tracking_result(const TrackParams& params, const TrackReport& report,
                                    const Pose& world_from_model) {
  const int verdict = report.search.verdict;
  const float pairs = report.fit_sums[kSumPairs];
  TrackingResult result{
      .reason = reason_for(verdict),
      .world_from_camera = world_from_model,
      .residual = std::sqrt(report.fit_sums[kSumSquares] / std::max(pairs, 1.0F)),
      .paired_share = pairs / std::max(report.fit_sums[kSumReadings], 1.0F),
      .iterations = report.search.iterations,
  };
  if (!is_plausible(verdict) && verdict != kDegenerate) return result;

  result.status = TrackingStatus::tracked;
  if (params.is_first != 0) return result;
  Pose model_from_camera = to_pose(report.search.model_from_camera);
  Matrix6 information = unpack(report.iteration_sums + kSumHessian);
  if (verdict == kDegenerate) {
    // Along the unconstrained motions ICP has followed noise, and noise is all the information it
    // has.
    result.status = TrackingStatus::under_constrained;
    const Matrix6 projection = constrained_projection(report);
    const Pose guess = to_pose(params.guess);
    model_from_camera = guess * projected(projection, inverse(guess) * model_from_camera);
    information = projection.transpose() * information * projection;
  }
  result.world_from_camera = orthonormalized(world_from_model * model_from_camera);
  Matrix6::Map(result.information.data()) = information;
  return result;
}

}  // namespace detail

std::string_view to_string(TrackingStatus status) {
  switch (status) {
    case TrackingStatus::tracked:
      return "tracked";
    case TrackingStatus::under_constrained:
      return "under-constrained";
    case TrackingStatus::skipped:
      return "skipped";
    case TrackingStatus::lost:
      break;
  }
  return "lost";
}

std::string_view to_string(TrackingReason reason) {
  switch (reason) {
    case TrackingReason::too_few_readings:
      return "too few depth readings in range";
    case TrackingReason::too_few_pairs:
      return "too little of the frame lies on the map";
    case TrackingReason::large_residual:
      return "the frame does not fit the map";
    case TrackingReason::sliding_geometry:
      return "the view can slide along a flat or uniform surface";
    case TrackingReason::none:
      break;
  }
  return "none";
}

}  // namespace saccade
