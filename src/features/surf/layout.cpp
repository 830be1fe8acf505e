#include "features/surf/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/checks.hpp"
#include "features/common/ranking.hpp"
#include "features/surf/kernels/patch_maths.h"
#include "saccade/error.hpp"

namespace saccade::detail {
namespace {

// In pixels. A smaller keypoint's wavelets would be empty.
constexpr float kMinSize = 2;
// In words. A row then starts on a 32-byte sector.
constexpr int kRowAlignment = 8;

SurfParams checked_params(const SurfOptions& options) {
  if (!std::isfinite(options.hessian_threshold) || options.hessian_threshold < 0) {
    throw InvalidArgument(fmt::format("hessian_threshold is {}; give a finite number from 0",
                                      options.hessian_threshold));
  }
  check_range("octaves", options.octaves, 1, kSurfMaxOctaves);
  check_range("layers", options.layers, 1, kSurfMaxLayers);
  check_feature_cap(options.max_features);
  return {options.hessian_threshold, options.layers, options.extended, options.upright};
}

/// OpenCV scales each edge of the 9x9 filters, and rounds it on its own.
SurfFilter make_filter(int octave, int layer) {
  const int size = (9 + 6 * layer) << octave;
  const auto edge = [size](int ninths) { return (2 * ninths * size + 9) / 18; };
  const int box = edge(4) - edge(1);
  return {.size = size,
          .lobe_length = edge(3),
          .inset = edge(2),
          .outer = edge(1),
          .inner = edge(4),
          .radius = size / 2 >> octave,
          .inverse_lobe_area = 1.0F / static_cast<float>(edge(3) * (edge(7) - edge(2))),
          .inverse_box_area = 1.0F / static_cast<float>(box * box)};
}

/// As in OpenCV, both middle taps of an even number have the peak's height.
std::vector<float> gaussian(int taps, double sigma) {
  std::vector<float> weights(taps);
  for (int tap = 0; tap < taps; ++tap) {
    const double offset = tap - (taps - 1) / 2.0;
    weights[tap] =
        std::abs(offset) < 1 ? 1 : static_cast<float>(std::exp(-std::pow(offset / sigma, 2) / 2));
  }
  const float sum = std::accumulate(weights.begin(), weights.end(), 0.0F);
  for (float& weight : weights) weight /= sum;
  return weights;
}

SurfTables make_tables() {
  SurfTables tables{};
  for (int octave = 0; octave < kSurfMaxOctaves; ++octave) {
    for (int layer = 0; layer < kSurfMaxLayers + 2; ++layer) {
      tables.filters[octave][layer] = make_filter(octave, layer);
    }
  }
  constexpr int kRadius = 6;
  const std::vector<float> weights = gaussian(2 * kRadius + 1, 2.5);
  int index = 0;
  for (int y = -kRadius; y <= kRadius; ++y) {
    for (int x = -kRadius; x <= kRadius; ++x) {
      if (x * x + y * y > kRadius * kRadius) continue;
      tables.wavelet_x[index] = static_cast<float>(x);
      tables.wavelet_y[index] = static_cast<float>(y);
      tables.wavelet_weight[index++] = weights[x + kRadius] * weights[y + kRadius];
    }
  }
  std::ranges::copy(gaussian(kSurfPatchSide - 1, 3.3), tables.patch_weight);
  return tables;
}

}  // namespace

SurfLayout::SurfLayout(const SurfOptions& options)
    : options_(options), params_(checked_params(options)), tables_(make_tables()) {}

bool SurfLayout::arrange(std::span<const BatchImage> images) {
  if (std::ranges::equal(images, given_)) return false;
  invalidate();
  images_.clear();
  int end = 0;
  const auto add_plane = [&end](const SurfImage& image) {
    return std::exchange(end, end + image.pitch * (image.height + 1));
  };
  for (const BatchImage& image : images) {
    const int pitch = divide_up(image.width + 1, kRowAlignment) * kRowAlignment;
    images_.push_back({image.width, image.height, pitch, image.first_byte, image.first_mask_byte});
    images_.back().integral = add_plane(images_.back());
  }
  quad_words_ = end;
  for (SurfImage& image : images_) {
    image.mask_integral = image.mask_pixels != kNoMask ? add_plane(image) : kNoMask;
  }
  integral_words_ = end;
  given_.assign(images.begin(), images.end());
  return true;
}

void SurfLayout::add_search_tiles(int image, int octave, int width, int height,
                                  std::vector<SurfTile>& tiles) const {
  const int margin = tables_.filters[octave][2].radius + 1;
  for (int y = margin; y < (images_[image].height >> octave) - margin; y += height) {
    for (int x = margin; x < (images_[image].width >> octave) - margin; x += width) {
      tiles.push_back({image, octave, x, y});
    }
  }
}

bool SurfLayout::can_describe(const Keypoint& keypoint) const {
  const SurfImage& image = images_[0];
  const auto within = [](float value, double low, double high) {
    return value >= low && value <= high;
  };
  if (!within(keypoint.x, -0.5, image.width - 0.5) ||
      !within(keypoint.y, -0.5, image.height - 0.5) ||
      !within(keypoint.size, kMinSize, kSurfMaxSize)) {
    return false;
  }
  const float scale = surf_scale(keypoint.size);
  const int side = wavelet_side(scale);
  if (options_.upright) return side <= std::min(image.width, image.height) + 1;
  for (int index = 0; index < kSurfWavelets; ++index) {
    const auto given = std::bit_cast<KernelKeypoint>(keypoint);
    if (wavelet_corner(&tables_, index, image, given, scale, side) >= 0) return true;
  }
  return false;
}

}  // namespace saccade::detail
