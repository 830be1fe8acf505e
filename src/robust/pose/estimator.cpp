// The public PoseEstimator: checks its input, and turns a fitted model into the caller's terms.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/checks.hpp"
#include "core/limits.hpp"
#include "robust/fit_params.hpp"
#include "robust/pose/fitter.hpp"
#include "robust/pose/triangulation.hpp"
#include "saccade/error.hpp"

namespace saccade {
namespace detail {
namespace {

constexpr float kMinThreshold = 1e-3F;
constexpr float kMaxThreshold = 1e3F;

void check_threshold(std::string_view name, float threshold) {
  if (threshold >= kMinThreshold && threshold <= kMaxThreshold) return;
  throw InvalidArgument(fmt::format("the {} threshold is {} pixels; give {} to {}", name, threshold,
                                    kMinThreshold, kMaxThreshold));
}

void check_row_count(std::size_t count) {
  if (count > kMaxFitMatches)
    throw LimitExceeded(
        fmt::format("there are {} matches; the limit is {}", count, kMaxFitMatches));
}

/// F = inverse(K2)' M inverse(K1), of unit norm.
std::array<double, 9> in_pixels(const PoseModel& model, const Camera& first, const Camera& second) {
  std::array<double, 9> matrix{};
  std::copy_n(model.begin(), matrix.size(), matrix.begin());
  const auto unscale = [](const Camera& camera, double& x, double& y, double& one) {
    x /= camera.fx;
    y /= camera.fy;
    one -= x * camera.cx + y * camera.cy;
  };
  for (int row = 0; row < 9; row += 3)
    unscale(first, matrix[row], matrix[row + 1], matrix[row + 2]);
  for (int column = 0; column < 3; ++column)
    unscale(second, matrix[column], matrix[3 + column], matrix[6 + column]);
  const double norm =
      std::sqrt(std::inner_product(matrix.begin(), matrix.end(), matrix.begin(), 0.0));
  for (double& entry : matrix) entry /= norm;
  return matrix;
}

}  // namespace

class PoseBackend {
 public:
  PoseBackend(const Device& device, const PoseOptions& options)
      : options_(options), fitter_(device) {}

  PoseFit relative(std::span<const Correspondence<double>> matches, const Camera& first,
                   const Camera& second) {
    check_row_count(matches.size());
    check_intrinsics(first);
    check_intrinsics(second);
    problem_.assign(matches, first, second);
    const PoseTask task = task_for(kEssentialModel);
    const FittedPose fitted = fitter_.fit(task, options_.max_iterations);
    const std::vector<int> inliers = rows_within(fitted.errors, fitted.threshold);
    std::vector<Vec3> points(matches.size(), {NAN, NAN, NAN});
    Pose motion;
    if (fitted.reason == FitReason::pure_rotation)
      std::copy_n(fitted.model.begin(), 9, motion.rotation.begin());
    if (fitted.status == FitStatus::found) {
      motion = choose_motion(task, fitted.model, fitted.errors);
      const Triangulator triangulator(motion);
      for (const int row : inliers) {
        const Triangulator::Meeting meeting = triangulator.meet(task.matches, row);
        if (meeting.is_in_front && meeting.parallax > task.threshold)
          points[problem_.rows[row]] = {meeting.place.x, meeting.place.y, meeting.place.z};
      }
    }
    PoseFit fit = make_fit(fitted, inliers, matches.size());
    fit.pose = motion;
    fit.points = std::move(points);
    if (fit) std::copy_n(fitted.model.begin(), fit.matrix.size(), fit.matrix.begin());
    return fit;
  }

  PoseFit fundamental(std::span<const Correspondence<double>> matches) {
    check_row_count(matches.size());
    const auto [first, second] = conditioning_cameras(matches);
    problem_.assign(matches, first, second);
    const FittedPose fitted = fitter_.fit(task_for(kFundamentalModel), options_.max_iterations);
    PoseFit fit = make_fit(fitted, rows_within(fitted.errors, fitted.threshold), matches.size());
    if (fit) fit.matrix = in_pixels(fitted.model, first, second);
    return fit;
  }

  PoseFit absolute(std::span<const Sighting> sightings, const Camera& camera) {
    check_row_count(sightings.size());
    check_intrinsics(camera);
    const WorldFrame world = problem_.assign(sightings, camera);
    const FittedPose fitted = fitter_.fit(task_for(kAbsoluteModel), options_.max_iterations);
    PoseFit fit = make_fit(fitted, rows_within(fitted.errors, fitted.threshold), sightings.size());
    if (!fit) return fit;
    std::copy_n(fitted.model.begin(), 9, fit.pose.rotation.begin());
    for (int axis = 0; axis < 3; ++axis) {
      fit.pose.translation[axis] = world.scale * fitted.model[9 + axis] -
                                   std::inner_product(world.centre.begin(), world.centre.end(),
                                                      &fitted.model[3 * axis], 0.0);
    }
    return fit;
  }

 private:
  [[nodiscard]] PoseTask task_for(int kind) const {
    return {kind, problem_.table.columns(),
            kind == kAbsoluteModel ? options_.reprojection_threshold : options_.epipolar_threshold,
            options_.seed};
  }

  [[nodiscard]] PoseFit make_fit(const FittedPose& fitted, std::span<const int> inliers,
                                 std::size_t count) const {
    PoseFit fit{.status = fitted.status,
                .reason = fitted.reason,
                .mask = std::vector<std::uint8_t>(count),
                .inliers = static_cast<int>(inliers.size()),
                .iterations = fitted.iterations};
    for (const int row : inliers) {
      fit.mask[problem_.rows[row]] = 1;
      fit.residual += fitted.errors[row];
    }
    fit.residual = std::sqrt(fit.residual / std::max(fit.inliers, 1));
    return fit;
  }

  PoseOptions options_;
  PoseProblem problem_;
  PoseFitter fitter_;
};

}  // namespace detail

PoseEstimator::PoseEstimator(const Device& device, const PoseOptions& options) {
  detail::check_threshold("epipolar", options.epipolar_threshold);
  detail::check_threshold("reprojection", options.reprojection_threshold);
  detail::check_max_iterations(options.max_iterations);
  backend_ = std::make_unique<detail::PoseBackend>(device, options);
}
PoseEstimator::PoseEstimator(PoseEstimator&& other) noexcept = default;
PoseEstimator& PoseEstimator::operator=(PoseEstimator&& other) noexcept = default;
PoseEstimator::~PoseEstimator() = default;

PoseFit PoseEstimator::relative(std::span<const Correspondence<double>> matches,
                                const Camera& first, const Camera& second) {
  return backend_->relative(matches, first, second);
}

PoseFit PoseEstimator::fundamental(std::span<const Correspondence<double>> matches) {
  return backend_->fundamental(matches);
}

PoseFit PoseEstimator::absolute(std::span<const Sighting> sightings, const Camera& camera) {
  return backend_->absolute(sightings, camera);
}

}  // namespace saccade
