#include "odometry/keyframe_window.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "stereo/rig.hpp"

namespace saccade::detail {
namespace {

using Eigen::Matrix3d;
using Eigen::Vector3d;
using Vector6 = Eigen::Matrix<double, 6, 1>;
using Matrix6 = Eigen::Matrix<double, 6, 6>;
using RowMajor3 = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;

// These are standard deviations in pixels. A track slides as its patch changes, and a disparity is
// measured afresh each time.
constexpr double kTrackSigma = 0.45;
constexpr double kDisparitySigma = 0.2;
// Under the Cauchy loss, an error of this many standard deviations has half of its weight.
constexpr double kCauchySigmas = 1.5;
constexpr double kOutlierSigmas = 5;
// These are the disparity bias's standard deviations in pixels: at the start, and the least that it
// is given later, which lets it follow a rig that warms up.
constexpr double kInitialBiasSigma = 0.3;
constexpr double kMinBiasSigma = 0.02;
// With so many proven landmarks, they alone choose the motion, so a vehicle that has just filled
// the view cannot.
constexpr int kEnoughProven = 30;
// In pixels: a landmark with less disparity has no place that a pose could be computed from.
constexpr double kMinDisparityForPlace = 2;

auto rotation_of(const Pose& pose) { return Eigen::Map<const RowMajor3>(pose.rotation.data()); }
auto translation_of(const Pose& pose) {
  return Eigen::Map<const Vector3d>(pose.translation.data());
}

/// Moves the camera by a small (translation, rotation) in its own frame.
Pose retracted(const Pose& camera_from_world, const Vector6& step) {
  Pose old_from_new{.translation = {step[0], step[1], step[2]}};
  Eigen::Map<RowMajor3>(old_from_new.rotation.data()) =
      Eigen::Quaterniond(2, step[3], step[4], step[5]).normalized().toRotationMatrix();
  return inverse(old_from_new) * camera_from_world;
}

/// The landmark in a camera's frame, times its inverse depth, is this times its parameters, plus
/// the second.
std::pair<Matrix3d, Vector3d> basis_of(const OdometryLandmark& landmark,
                                       const Pose& camera_from_world) {
  Matrix3d basis = rotation_of(camera_from_world) * rotation_of(landmark.world_from_anchor);
  const Vector3d axis = basis.col(2);
  basis.col(2) = rotation_of(camera_from_world) * translation_of(landmark.world_from_anchor) +
                 translation_of(camera_from_world);
  return {basis, axis};
}

double cauchy_weight(double squared_error, double width) {
  return 1 / (1 + squared_error / (width * width));
}

/// The derivatives of a pixel's column and row by the ray to it.
Eigen::Matrix<double, 2, 3> pixel_by_ray(const Camera& camera, const Vector3d& ray) {
  const double inverse = 1 / ray.z();
  return (Eigen::Matrix<double, 2, 3>() << camera.fx * inverse, 0,
          -camera.fx * ray.x() * inverse * inverse, 0, camera.fy * inverse,
          -camera.fy * ray.y() * inverse * inverse)
      .finished();
}

Eigen::Vector2d pixel_error(const Camera& camera, const Vector3d& ray, Point2 pixel) {
  return {camera.fx * ray.x() / ray.z() + camera.cx - pixel.x,
          camera.fy * ray.y() / ray.z() + camera.cy - pixel.y};
}

/// The derivatives of that ray by retracted()'s step.
Eigen::Matrix<double, 3, 6> ray_by_step(const Vector3d& ray, double inverse_depth) {
  return (Eigen::Matrix<double, 3, 6>() << -inverse_depth, 0, 0, 0, -ray.z(), ray.y(), 0,
          -inverse_depth, 0, ray.z(), 0, -ray.x(), 0, 0, -inverse_depth, -ray.y(), ray.x(), 0)
      .finished();
}

/// With no disparity and no parallax, this keeps the inverse depth where it is, to about 1 / m.
Matrix3d weak_prior() { return Matrix3d::Identity(); }

constexpr double kMinRayDepth = 1e-3;
// It is the error of a landmark that is behind its camera.
constexpr double kHopelessError = 1e3;

}  // namespace

/// A sighting's column, row and disparity, in standard deviations and with the loss's weight.
struct KeyframeWindow::Terms {
  Vector3d error = Vector3d::Zero();
  Matrix3d by_landmark = Matrix3d::Zero();
  Eigen::Matrix<double, 3, 6> by_pose = Eigen::Matrix<double, 3, 6>::Zero();
  double disparity_by_bias = 0;
  double squared_error = kHopelessError;  ///< It is not weighted.
};

KeyframeWindow::KeyframeWindow(const StereoRig& rectified, int length)
    : camera_(rectified.left),
      focal_baseline_(rectified.left.fx * baseline_of(rectified)),
      principal_offset_(rectified.right.cx - rectified.left.cx),
      bias_information_(1 / (kInitialBiasSigma * kInitialBiasSigma)),
      length_(length) {}

double KeyframeWindow::bias_factor(Point2 pixel) const {
  const double slope = (pixel.x - camera_.cx) / camera_.fx;
  return 1 + slope * slope;
}

double KeyframeWindow::disparity_offset(Point2 pixel) const {
  return principal_offset_ + bias_ * bias_factor(pixel);
}

std::optional<Prediction> KeyframeWindow::predict(const OdometryLandmark& landmark,
                                                  const Pose& camera_from_world) const {
  const auto& [x, y, inverse_depth] = landmark.parameters;
  const Vector3d in_world = rotation_of(landmark.world_from_anchor) * Vector3d(x, y, 1) +
                            inverse_depth * translation_of(landmark.world_from_anchor);
  const Vector3d ray =
      rotation_of(camera_from_world) * in_world + inverse_depth * translation_of(camera_from_world);
  if (ray.z() <= kMinRayDepth) return std::nullopt;
  const Eigen::Vector2f pixel = pixel_error(camera_, ray, {}).cast<float>();
  return Prediction{{pixel.x(), pixel.y()},
                    static_cast<float>(focal_baseline_ * inverse_depth / ray.z() -
                                       disparity_offset({pixel.x(), pixel.y()}))};
}

std::optional<std::array<double, 3>> KeyframeWindow::place_of(
    const OdometryLandmark& landmark) const {
  const auto& [x, y, inverse_depth] = landmark.parameters;
  if (focal_baseline_ * inverse_depth < kMinDisparityForPlace) return std::nullopt;
  const Pose anchor_from_place{
      .translation = {x / inverse_depth, y / inverse_depth, 1 / inverse_depth}};
  return (landmark.world_from_anchor * anchor_from_place).translation;
}

FramePose KeyframeWindow::fit_pose(std::span<const FollowedLandmark> followed, const Pose& guess) {
  const Pose guess_from_world = inverse(guess);
  pose_terms_.clear(camera_, static_cast<int>(followed.size()));
  int proven = 0;
  for (const FollowedLandmark& each : followed) {
    const auto [basis, axis] = basis_of(*each.landmark, guess_from_world);
    const Vector3d ray = basis * Vector3d(each.landmark->parameters.data()) + axis;
    const Eigen::Matrix<double, 2, 3> by_landmark = pixel_by_ray(camera_, ray) * basis;
    const Eigen::Matrix2f spread =
        (kTrackSigma * kTrackSigma * Eigen::Matrix2d::Identity() +
         by_landmark * Matrix3d(each.landmark->covariance.data()) * by_landmark.transpose())
            .cast<float>();
    const Eigen::Vector4f point =
        Eigen::Vector4d(ray.x(), ray.y(), ray.z(), each.landmark->parameters[2]).cast<float>();
    pose_terms_.add({point[0], point[1], point[2]}, point[3], each.pixel,
                    {spread(0, 0), spread(0, 1), spread(1, 1)}, each.is_proven());
    proven += each.is_proven() ? 1 : 0;
  }

  // The loss starts as wide as the errors, and narrows as they fall.
  Pose camera_from_guess;
  Matrix6 hessian = Matrix6::Zero();
  const auto solve = [&](bool only_proven, int most_steps, bool is_annealed) {
    // In squared standard deviations of the pose.
    constexpr double kNegligibleStep = 0.5;
    for (int iteration = 0; iteration < most_steps; ++iteration) {
      const float median =
          is_annealed ? pose_terms_.median_error(camera_from_guess, only_proven) : 0;
      const PoseEquations equations =
          pose_terms_.sum(camera_from_guess, only_proven, std::max<float>(kCauchySigmas, median));
      hessian = Matrix6(equations.hessian.data());
      const Vector6 gradient(equations.gradient.data());
      const Vector6 step = -hessian.ldlt().solve(gradient);
      if (!step.allFinite()) break;
      camera_from_guess = retracted(camera_from_guess, step);
      if (-step.dot(gradient) < kNegligibleStep) break;
    }
  };
  constexpr int kMaxSteps = 12;
  constexpr int kPolishingSteps = 2;
  solve(proven >= kEnoughProven, kMaxSteps, true);
  solve(false, kPolishingSteps, false);

  FramePose fit{orthonormalized(inverse(camera_from_guess * guess_from_world))};
  Eigen::Map<Matrix6> covariance(fit.covariance.data());
  covariance = hessian.ldlt().solve(Matrix6::Identity());
  const bool is_determined = covariance.allFinite() && covariance.diagonal().minCoeff() > 0;
  const std::span<const float> errors = pose_terms_.squared_errors(camera_from_guess);
  fit.is_inlier.resize(followed.size());
  for (std::size_t index = 0; index < followed.size(); ++index) {
    if (!is_determined || !(errors[index] < kOutlierSigmas * kOutlierSigmas)) continue;
    fit.is_inlier[index] = true;
    ++fit.inliers;
    fit.proven_inliers += followed[index].is_proven() ? 1 : 0;
  }
  return fit;
}

void KeyframeWindow::keep_following(const std::vector<bool>& is_kept) {
  std::size_t kept = 0;
  for (std::size_t index = 0; index < live_.size(); ++index) {
    if (is_kept[index]) {
      if (kept != index) live_[kept] = std::move(live_[index]);
      ++kept;
    } else if (live_[index].sightings.size() > 1) {
      ended_.push_back(std::move(live_[index]));
    }
  }
  live_.resize(kept);
}

int KeyframeWindow::add_keyframe(const Pose& world_from_camera) {
  cameras_from_world_.push_back(inverse(world_from_camera));
  if (std::ssize(cameras_from_world_) > length_) {
    cameras_from_world_.pop_front();
    for (auto* landmarks : {&live_, &ended_}) {
      for (OdometryLandmark& landmark : *landmarks) {
        if (landmark.sightings[0].keyframe == first_keyframe_)
          landmark.sightings.erase(landmark.sightings.begin());
      }
    }
    ++first_keyframe_;
    std::erase_if(ended_, [](const OdometryLandmark& each) { return each.sightings.size() < 2; });
  }
  return first_keyframe_ + static_cast<int>(cameras_from_world_.size()) - 1;
}

void KeyframeWindow::add_landmark(Point2 pixel, float disparity) {
  const int keyframe = first_keyframe_ + static_cast<int>(cameras_from_world_.size()) - 1;
  live_.push_back(
      {.world_from_anchor = inverse(cameras_from_world_.back()),
       .parameters = {(pixel.x - camera_.cx) / camera_.fx, (pixel.y - camera_.cy) / camera_.fy,
                      (disparity + disparity_offset(pixel)) / focal_baseline_},
       .sightings = {{keyframe, pixel, disparity}},
       .pixel = pixel});
  refit(live_.back());
}

KeyframeWindow::Terms KeyframeWindow::linearize(const OdometryLandmark& landmark,
                                                const Pose& camera_from_world, Point2 pixel,
                                                std::optional<float> disparity) const {
  Terms terms;
  const auto [basis, axis] = basis_of(landmark, camera_from_world);
  const Vector3d ray = basis * Vector3d(landmark.parameters.data()) + axis;
  if (ray.z() <= kMinRayDepth) return terms;
  const double inverse_depth = landmark.parameters[2];
  const double gain = disparity ? focal_baseline_ / ray.z() / kDisparitySigma : 0;
  terms.error << pixel_error(camera_, ray, pixel) / kTrackSigma,
      disparity ? gain * inverse_depth - (*disparity + disparity_offset(pixel)) / kDisparitySigma
                : 0;
  terms.squared_error = terms.error.squaredNorm();
  const double root_weight = std::sqrt(cauchy_weight(terms.squared_error, kCauchySigmas));
  Matrix3d by_ray;
  by_ray << pixel_by_ray(camera_, ray) / kTrackSigma, 0, 0, -gain * inverse_depth / ray.z();
  by_ray *= root_weight;
  terms.error *= root_weight;
  terms.by_landmark = by_ray * basis;
  terms.by_landmark(2, 2) += root_weight * gain;
  terms.by_pose = by_ray * ray_by_step(ray, inverse_depth);
  terms.disparity_by_bias = disparity ? -root_weight * bias_factor(pixel) / kDisparitySigma : 0;
  return terms;
}

double KeyframeWindow::refit(OdometryLandmark& landmark) const {
  Matrix3d hessian = weak_prior();
  Vector3d gradient = Vector3d::Zero();
  double worst = 0;
  for (const auto& [keyframe, pixel, disparity] : landmark.sightings) {
    const Terms terms =
        linearize(landmark, cameras_from_world_[keyframe - first_keyframe_], pixel, disparity);
    hessian.noalias() += terms.by_landmark.transpose() * terms.by_landmark;
    gradient.noalias() += terms.by_landmark.transpose() * terms.error;
    worst = std::max(worst, terms.squared_error);
  }
  Eigen::Map<Matrix3d> covariance(landmark.covariance.data());
  covariance = hessian.inverse();
  Eigen::Map<Vector3d>(landmark.parameters.data()) -= covariance * gradient;
  return worst;
}

// The landmarks are eliminated by the Schur complement, and found again by refit().
double KeyframeWindow::step_poses(double prior_bias) {
  // The bias is the last unknown.
  const Eigen::Index bias = 6 * std::ssize(cameras_from_world_);
  const Eigen::Index unknowns = bias + 1;
  Eigen::MatrixXd hessian = Eigen::MatrixXd::Identity(unknowns, unknowns);
  Eigen::VectorXd gradient = Eigen::VectorXd::Zero(unknowns);
  hessian(bias, bias) = bias_information_;
  gradient[bias] = bias_information_ * (bias_ - prior_bias);
  std::vector<Eigen::Matrix<double, 6, 3>> couplings;
  const auto place_of = [&](const StereoSighting& each) {
    return Eigen::Index{6} * (each.keyframe - first_keyframe_);
  };
  for (const auto* landmarks : {&live_, &ended_}) {
    for (const OdometryLandmark& landmark : *landmarks) {
      const std::vector<StereoSighting>& sightings = landmark.sightings;
      if (sightings.size() < 2) continue;
      Matrix3d own_hessian = weak_prior();
      Vector3d own_gradient = Vector3d::Zero();
      Eigen::RowVector3d bias_coupling = Eigen::RowVector3d::Zero();
      couplings.clear();
      for (const StereoSighting& each : sightings) {
        const Eigen::Index at = place_of(each);
        const Terms terms =
            linearize(landmark, cameras_from_world_[at / 6], each.pixel, each.disparity);
        own_hessian.noalias() += terms.by_landmark.transpose() * terms.by_landmark;
        own_gradient.noalias() += terms.by_landmark.transpose() * terms.error;
        hessian.block<6, 6>(at, at).noalias() += terms.by_pose.transpose() * terms.by_pose;
        gradient.segment<6>(at).noalias() += terms.by_pose.transpose() * terms.error;
        couplings.emplace_back(terms.by_pose.transpose() * terms.by_landmark);
        hessian(bias, bias) += terms.disparity_by_bias * terms.disparity_by_bias;
        hessian.block<1, 6>(bias, at) += terms.disparity_by_bias * terms.by_pose.row(2);
        gradient[bias] += terms.disparity_by_bias * terms.error[2];
        bias_coupling += terms.disparity_by_bias * terms.by_landmark.row(2);
      }
      const Matrix3d own_covariance = own_hessian.inverse();
      const Eigen::RowVector3d bias_eliminated = bias_coupling * own_covariance;
      hessian(bias, bias) -= bias_eliminated.dot(bias_coupling);
      gradient[bias] -= bias_eliminated * own_gradient;
      for (std::size_t row = 0; row < sightings.size(); ++row) {
        const Eigen::Matrix<double, 6, 3> eliminated = couplings[row] * own_covariance;
        gradient.segment<6>(place_of(sightings[row])).noalias() -= eliminated * own_gradient;
        hessian.block<1, 6>(bias, place_of(sightings[row])).noalias() -=
            bias_eliminated * couplings[row].transpose();
        for (std::size_t column = 0; column <= row; ++column) {
          hessian.block<6, 6>(place_of(sightings[row]), place_of(sightings[column])).noalias() -=
              eliminated * couplings[column].transpose();
        }
      }
    }
  }
  const Eigen::Index moving = unknowns - 6;
  const Eigen::LDLT<Eigen::MatrixXd> solver(hessian.bottomRightCorner(moving, moving));
  const Eigen::VectorXd step = -solver.solve(gradient.tail(moving));
  if (!step.allFinite()) return 0;
  for (Eigen::Index at = 0; at + 1 < moving; at += 6) {
    Pose& pose = cameras_from_world_[1 + at / 6];
    pose = orthonormalized(retracted(pose, step.segment<6>(at)));
  }
  bias_ += step[moving - 1];
  const double variance = solver.solve(Eigen::VectorXd::Unit(moving, moving - 1))[moving - 1];
  return std::max(1 / variance - bias_information_, 0.0);
}

Pose KeyframeWindow::adjust() {
  const auto misfits = [&](OdometryLandmark& each) {
    return !(refit(each) < kOutlierSigmas * kOutlierSigmas);
  };
  for (OdometryLandmark& landmark : live_) refit(landmark);
  const double prior_bias = bias_;
  double information = 0;
  // One step suffices from the tracked poses, but the first window has the whole bias to find.
  const int rounds = first_keyframe_ == 0 ? 2 : 1;
  for (int round = 0; round < rounds && cameras_from_world_.size() > 1; ++round) {
    information = step_poses(prior_bias);
    for (auto* landmarks : {&live_, &ended_}) {
      std::vector<OdometryLandmark> kept;
      kept.reserve(landmarks->size());
      for (OdometryLandmark& landmark : *landmarks) {
        if (!misfits(landmark)) kept.push_back(std::move(landmark));
      }
      *landmarks = std::move(kept);
    }
  }
  // A sighting is in as many adjustments as the window is long.
  bias_information_ =
      std::min(bias_information_ + information / length_, 1 / (kMinBiasSigma * kMinBiasSigma));
  return inverse(cameras_from_world_.back());
}

}  // namespace saccade::detail
