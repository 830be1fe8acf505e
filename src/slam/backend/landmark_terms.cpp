#include "slam/backend/landmark_terms.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>

namespace saccade::detail {
namespace {

using Eigen::Matrix3d;
using Eigen::Vector3d;
using RowMatrix3 = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;

// A landmark starts at its first observation, and these reweighted steps take it to the others.
constexpr int kFitIterations = 3;

}  // namespace

/// An observation's residual and its Jacobians, each in standard deviations and with the root of
/// its robust weight.
struct LandmarkTerms::Linearized {
  Vector3d residual;
  Matrix3d by_landmark;
  /// The columns are the keyframe's six unknowns, and then the focal length's.
  Eigen::Matrix<double, 3, 7> by_camera;
};

LandmarkTerms::Linearized LandmarkTerms::linearize(const Observation& seen,
                                                   const Vector3d& landmark) const {
  const Pose& pose = camera_from_world_[seen.keyframe];
  const RowMatrix3 rotation(pose.rotation.data());
  const Vector3d at = rotation * landmark + Vector3d(pose.translation.data());
  const Vec3& measured = seen.point;
  // A false match can put the landmark behind the camera, where the projection means nothing.
  if (at.z() < measured.z / 2)
    return {Vector3d::Zero(), Matrix3d::Zero(), Eigen::Matrix<double, 3, 7>::Zero()};

  const double scale = focal_factor_ / (at.z() * kKeypointSigma);
  const double depth_scale = 1 / (measured.z * kKeypointDepthSigma);
  const Vector3d projected(scale * at.x(), scale * at.y(), 0);
  const Vector3d residual = projected + Vector3d(-measured.x / (measured.z * kKeypointSigma),
                                                 -measured.y / (measured.z * kKeypointSigma),
                                                 (at.z() - measured.z) * depth_scale);
  const double root =
      1 / std::sqrt(1 + residual.squaredNorm() / (kKeypointCauchySigmas * kKeypointCauchySigmas));
  const Matrix3d by_point = root * Matrix3d{{scale, 0, -projected.x() / at.z()},
                                            {0, scale, -projected.y() / at.z()},
                                            {0, 0, depth_scale}};
  const Matrix3d cross{{0, -at.z(), at.y()}, {at.z(), 0, -at.x()}, {-at.y(), at.x(), 0}};
  Linearized terms{root * residual, by_point * rotation, {}};
  terms.by_camera.leftCols<3>() = -by_point;
  terms.by_camera.middleCols<3>(3) = by_point * cross;
  terms.by_camera.col(6) = root * projected;
  return terms;
}

void LandmarkTerms::fit_landmarks(std::span<const Pose> poses, double focal_factor,
                                  ThreadPool& threads) {
  constexpr int kTracksInTask = 256;
  focal_factor_ = focal_factor;
  camera_from_world_.clear();
  for (const Pose& pose : poses) camera_from_world_.push_back(inverse(pose));
  landmarks_.resize(tracks_.size());
  const auto fit = [&](const Track& track) {
    const auto& [keyframe, point] = track.front();
    Vector3d landmark = RowMatrix3(poses[keyframe].rotation.data()) *
                            Vector3d(point.x / focal_factor, point.y / focal_factor, point.z) +
                        Vector3d(poses[keyframe].translation.data());
    for (int iteration = 0; iteration < kFitIterations; ++iteration) {
      Matrix3d hessian = Matrix3d::Identity();
      Vector3d gradient = Vector3d::Zero();
      for (const Observation& seen : track) {
        const Linearized terms = linearize(seen, landmark);
        hessian += terms.by_landmark.transpose() * terms.by_landmark;
        gradient += terms.by_landmark.transpose() * terms.residual;
      }
      landmark -= hessian.inverse() * gradient;
    }
    return landmark;
  };
  const auto count = static_cast<int>(tracks_.size());
  threads.for_each((count + kTracksInTask - 1) / kTracksInTask, [&](int task) {
    for (int index = task * kTracksInTask; index < std::min((task + 1) * kTracksInTask, count);
         ++index) {
      landmarks_[index] = fit(tracks_[index]);
    }
  });
}

void LandmarkTerms::add_to(ReducedSystem& system,
                           const std::function<bool(int keyframe)>& counts) const {
  const Eigen::Index focal = system.gradient.size() - kCalibrationUnknowns;
  // Adds the block of two keyframes' unknowns, each with the focal length's.
  const auto add = [&](int row, int column, const Eigen::Matrix<double, 7, 7>& block) {
    system.block(row, column) += block.topLeftCorner<6, 6>();
    system.border.block<1, 6>(0, 6 * column) += block.bottomLeftCorner<1, 6>();
    system.border(0, focal) += block(6, 6);
    if (row == column) return;
    system.border.block<1, 6>(0, 6 * row) += block.topRightCorner<6, 1>().transpose();
    system.border(0, focal) += block(6, 6);
  };
  const auto pull = [&](int keyframe, const Eigen::Matrix<double, 7, 1>& gradient) {
    system.gradient.segment<6>(6 * keyframe) += gradient.head<6>();
    system.gradient[focal] += gradient[6];
  };
  // Each is a keyframe, with the Hessian's block of its unknowns and the landmark's.
  std::vector<std::pair<int, Eigen::Matrix<double, 7, 3>>> couplings;
  for (std::size_t index = 0; index < tracks_.size(); ++index) {
    couplings.clear();
    Matrix3d hessian = Matrix3d::Identity();
    Vector3d gradient = Vector3d::Zero();
    for (const Observation& seen : tracks_[index]) {
      if (!counts(seen.keyframe)) continue;
      const auto [residual, by_landmark, by_camera] = linearize(seen, landmarks_[index]);
      hessian += by_landmark.transpose() * by_landmark;
      gradient += by_landmark.transpose() * residual;
      add(seen.keyframe, seen.keyframe, by_camera.transpose().lazyProduct(by_camera));
      pull(seen.keyframe, by_camera.transpose() * residual);
      couplings.emplace_back(seen.keyframe, by_camera.transpose() * by_landmark);
    }
    const Matrix3d covariance = hessian.inverse();
    for (const auto& [row, coupling] : couplings) {
      const Eigen::Matrix<double, 7, 3> response = -coupling * covariance;
      pull(row, response * gradient);
      for (const auto& [column, other] : couplings) {
        if (column <= row) add(row, column, response.lazyProduct(other.transpose()));
      }
    }
  }
}

}  // namespace saccade::detail
