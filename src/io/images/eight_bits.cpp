#include "io/images/eight_bits.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "imgproc/grey_range.hpp"

namespace saccade::detail {
namespace {

// One scale must leave each image this share of the levels that its own would.
constexpr float kMinShareOfLevels = 0.5F;

struct Extent {
  GreyRange picture{};
  float darkest = 0;  // It is at most 0.
  float brightest = 0;
  bool is_float = false;

  [[nodiscard]] float span() const { return picture.high - picture.low; }
};

Extent extent_of(const StoredImage& image) {
  Extent extent{.brightest = -INFINITY, .is_float = !image.has_whole_numbers};
  for (std::size_t index = 0; index < image.sample_count(); ++index) {
    const float value = image.sample(index);
    if (!std::isfinite(value)) continue;
    extent.darkest = std::min(extent.darkest, value);
    extent.brightest = std::max(extent.brightest, value);
  }
  if (std::isinf(extent.brightest)) extent.brightest = 0;
  RangeSample sample;
  for (int y = 0; y < image.height; y += range_sample_step(image.height)) {
    for (int channel = 0; channel < image.channels; ++channel) {
      sample.add_row(image.width, [&](int x) {
        return image.sample((std::size_t{1} * y * image.width + x) * image.channels + channel);
      });
    }
  }
  extent.picture = picture_range(std::move(sample));
  if (extent.span() <= 0) extent.picture.high = extent.brightest;
  return extent;
}

GreyScale scale_for(const Extent& extent) {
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

}  // namespace

void reduce_to_8_bits(std::span<StoredImage> images) {
  std::vector<std::pair<StoredImage*, Extent>> deep;
  for (StoredImage& image : images) {
    if (image.sample_bytes > 1) deep.emplace_back(&image, extent_of(image));
  }
  if (deep.empty()) return;
  Extent all = deep[0].second;
  for (const auto& [image, own] : deep) {
    all = {
        {std::min(all.picture.low, own.picture.low), std::max(all.picture.high, own.picture.high)},
        std::min(all.darkest, own.darkest),
        std::max(all.brightest, own.brightest),
        all.is_float || own.is_float};
  }
  const bool are_alike = std::ranges::all_of(
      deep, [&](const auto& each) { return each.second.span() >= kMinShareOfLevels * all.span(); });
  for (const auto& [image, own] : deep) {
    const GreyScale scale = scale_for(are_alike ? all : own);
    for (std::size_t index = 0; index < image->sample_count(); ++index)
      image->bytes[index] = to_byte(scale, image->sample(index));
    image->sample_bytes = 1;
  }
}

}  // namespace saccade::detail
