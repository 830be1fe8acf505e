#include "slam/frontend/rolling_shutter.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace saccade::detail {
namespace {

// A frame's weight is the mean square of the skew that a whole share would show in it, up to the
// square of this many metres. Beyond that, the sensor's systematic errors set the precision.
constexpr float kClearSkew = 0.001F;
// The weight, in such frames, of the first belief that there is no skew.
constexpr double kPriorWeight = 0.4;
// No one frame may claim more than this much more or less skew.
constexpr float kLargestCorrection = 2;
// The frames over which the usual motion is a mean.
constexpr int kUsualMotionFrames = 8;

struct Evidence {
  float correction = 0;
  float weight = 0;
};

/// A Gauss-Newton step in the share alone, with the pose left free to follow (a Schur complement).
Evidence weigh(const TrackParams& request, const TrackReport& report) {
  std::array<float, kTriangleSize> factor{};
  std::copy_n(report.finest + kSumHessian, kTriangleSize, factor.begin());
  if (!factor_cholesky(factor.data())) return {};
  std::array<float, 6> pose_response{};
  std::copy_n(report.review + kSumCoupling, 6, pose_response.begin());
  solve_factored(factor.data(), pose_response.data());
  const auto absorbed = [&](int first_sum) {
    return std::inner_product(pose_response.begin(), pose_response.end(), report.review + first_sum,
                              0.0F);
  };
  const float hessian = report.review[kSumShutterHessian] - absorbed(kSumCoupling);
  // With colour, what is left of the depth's gradient is balanced by the colour's.
  const bool balanced = request.has_reference != 0 && request.photometric_weight != 0;
  const float gradient =
      report.review[kSumShutterGradient] - (balanced ? 0 : absorbed(kSumGradient));
  if (!std::isnormal(hessian) || hessian < 0) return {};
  return {std::clamp(-gradient / hessian, -kLargestCorrection, kLargestCorrection),
          std::min(hessian / whole_weight(report.finest) / square(kClearSkew), 1.0F)};
}

}  // namespace

void RollingShutterEstimator::configure(TrackParams& request) const {
  request.readout_share = readout_share_;
  request.usual_motion = usual_motion_;
}

void RollingShutterEstimator::update(const TrackParams& request, const TrackReport& report) {
  // The first motion has no usual one to differ from.
  if (frames_ > 0) {
    const Evidence evidence = weigh(request, report);
    weighted_sum_ += evidence.weight * (readout_share_ + evidence.correction);
    weight_ += evidence.weight;
    // Negative for a camera that reads from the bottom up.
    readout_share_ =
        static_cast<float>(std::clamp(weighted_sum_ / (weight_ + kPriorWeight), -1.0, 1.0));
  }
  frames_ = std::min(frames_ + 1, kUsualMotionFrames);
  const Twist excess = twist_difference(usual_motion_, twist_of(report.search.model_from_camera));
  usual_motion_ =
      twist_difference(usual_motion_, scaled_twist(excess, 1 / static_cast<float>(frames_)));
}

}  // namespace saccade::detail
