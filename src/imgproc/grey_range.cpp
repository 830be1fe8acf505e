#include "imgproc/grey_range.hpp"

#include <cmath>

namespace saccade::detail {
namespace {

// This share of the pixels at either end may be outliers.
constexpr double kOutlierShare = 0.005;
// The range reaches this share of its span past those quantiles, so that true tails are kept.
constexpr float kTailShare = 0.25F;
// White noise spans about five of its median steps. A picture spans far more.
constexpr float kMinStepsInPicture = 10;

float quantile(std::vector<float>& values, double share) {
  const auto at = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

bool is_measured(float value) { return std::isfinite(value) && value != 0 && value != UINT16_MAX; }

}  // namespace

void RangeSample::add(float value, float neighbour) {
  if (!is_measured(value)) return;
  values.push_back(value);
  steps.push_back(is_measured(neighbour) ? std::abs(neighbour - value) : 0);
}

GreyRange picture_range(RangeSample sample) {
  if (sample.values.empty()) return {0, 0};
  const float low = quantile(sample.values, kOutlierShare);
  const float high = quantile(sample.values, 1 - kOutlierShare);
  const float tail = kTailShare * (high - low);
  GreyRange range{low, high};
  for (const float value : sample.values) {
    if (value < low - tail || value > high + tail) continue;
    range = {std::min(range.low, value), std::max(range.high, value)};
  }
  // Where nearly all is noise or one value, as among a few stars, the outliers are the picture.
  if (high - low <= kMinStepsInPicture * quantile(sample.steps, 0.5)) range.high = range.low;
  return range;
}

GreyScale scale_for(const SampleExtent& extent) {
  constexpr float kLevels = 255.5F;
  constexpr float kMinLevels = 64;
  GreyScale scale = grey_scale(extent.picture, extent.brightest);
  if (!extent.is_float && extent.darkest == 0) return scale;
  // Floats from 0 to 1 are taken for bytes that were divided by 255.
  if (extent.is_float && extent.brightest <= 1) scale = {-0.5F / 255, 255};
  const bool is_lost = extent.picture.low < 0 || extent.span() * scale.gain < kMinLevels;
  return is_lost && extent.span() > 0 ? GreyScale{extent.picture.low, kLevels / extent.span()}
                                      : scale;
}

}  // namespace saccade::detail
