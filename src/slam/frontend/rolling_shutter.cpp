#include "slam/frontend/rolling_shutter.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace saccade::detail {
namespace {

// In metres. A frame's weight is the mean square of the skew that a readout share of 1 would show
// in it, over the square of this, and at most 1. Beyond that, the sensor's systematic errors set
// the precision.
constexpr float kFullWeightSkew = 0.001F;
// Those errors grow with the step from the last frame, so that skew is at least this share of it.
constexpr float kSkewPerStep = 0.05F;
// In frames of full weight: the weight of the prior, which is a global shutter.
constexpr double kPriorWeight = 0.4;
// One frame's correction to the readout share is clamped to plus or minus this.
constexpr float kMaxCorrection = 2;
// In frames: the time constant of the mean motion, an exponential moving average.
constexpr int kMeanMotionFrames = 8;

struct ReadoutEstimate {
  float correction = 0;
  float weight = 0;
};

/// A Gauss-Newton step in the share alone, with the pose left free to follow (a Schur complement).
ReadoutEstimate estimate_correction(const TrackParams& params, const TrackReport& report) {
  std::array<float, kTriangleSize> factor{};
  std::copy_n(report.iteration_sums + kSumHessian, kTriangleSize, factor.begin());
  if (!factor_cholesky(factor.data())) return {};
  std::array<float, 6> pose_response{};
  std::copy_n(report.fit_sums + kSumCoupling, 6, pose_response.begin());
  solve_factored(factor.data(), pose_response.data());
  const auto absorbed = [&](int first_sum) {
    return std::inner_product(pose_response.begin(), pose_response.end(),
                              report.fit_sums + first_sum, 0.0F);
  };
  const float hessian = report.fit_sums[kSumShutterHessian] - absorbed(kSumCoupling);
  // With colour, what is left of the depth's gradient is balanced by the colour's.
  const bool balanced = params.has_reference != 0 && params.photometric_weight != 0;
  const float gradient =
      report.fit_sums[kSumShutterGradient] - (balanced ? 0 : absorbed(kSumGradient));
  if (!std::isnormal(hessian) || hessian < 0) return {};
  const auto [shift, turn] = twist_of(report.search.model_from_camera);
  const float squared_step = dot_product(shift, shift) + dot_product(turn, turn);
  const float squared_skew = std::max(square(kFullWeightSkew), square(kSkewPerStep) * squared_step);
  return {std::clamp(-gradient / hessian, -kMaxCorrection, kMaxCorrection),
          std::min(hessian / total_weight(report.iteration_sums) / squared_skew, 1.0F)};
}

}  // namespace

void RollingShutterEstimator::configure(TrackParams& params) const {
  params.readout_share = readout_share_;
  params.mean_motion = mean_motion_;
}

void RollingShutterEstimator::update(const TrackParams& params, const TrackReport& report) {
  // The first motion has no mean to differ from.
  if (frames_ > 0) {
    const ReadoutEstimate estimate = estimate_correction(params, report);
    weighted_sum_ += estimate.weight * (readout_share_ + estimate.correction);
    weight_ += estimate.weight;
    // Negative for a camera that reads from the bottom up.
    readout_share_ =
        static_cast<float>(std::clamp(weighted_sum_ / (weight_ + kPriorWeight), -1.0, 1.0));
  }
  frames_ = std::min(frames_ + 1, kMeanMotionFrames);
  const Twist excess = twist_difference(mean_motion_, twist_of(report.search.model_from_camera));
  mean_motion_ =
      twist_difference(mean_motion_, scaled_twist(excess, 1 / static_cast<float>(frames_)));
}

}  // namespace saccade::detail
