#include "io/images/eight_bits.hpp"

#include <algorithm>
#include <vector>

#include "imgproc/grey_range.hpp"

namespace saccade::detail {
namespace {

// One scale must leave each image this share of the levels that its own would.
constexpr float kMinShareOfLevels = 0.5F;

}  // namespace

void reduce_to_8_bits(std::span<StoredImage> images, OneScale when) {
  std::vector<std::pair<StoredImage*, SampleExtent>> deep;
  for (StoredImage& image : images) {
    if (image.sample_bytes == 1) continue;
    const auto sample_at = [&](int x, int y, int channel) {
      return image.sample((std::size_t{1} * y * image.width + x) * image.channels + channel);
    };
    deep.emplace_back(&image, extent_of(image.width, image.height, image.channels,
                                        !image.has_whole_numbers, sample_at));
  }
  if (deep.empty()) return;
  SampleExtent all = deep[0].second;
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
    const GreyScale scale = scale_for(are_alike || when == OneScale::always ? all : own);
    for (std::size_t index = 0; index < image->sample_count(); ++index)
      image->bytes[index] = to_byte(scale, image->sample(index));
    image->sample_bytes = 1;
  }
}

}  // namespace saccade::detail
