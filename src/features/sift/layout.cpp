#include "features/sift/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/checks.hpp"
#include "features/common/ranking.hpp"
#include "features/sift/kernels/gradient_maths.h"
#include "saccade/error.hpp"

namespace saccade::detail {
namespace {

constexpr float kMinSigma = 0.3F;
constexpr float kMaxSigma = 12;
constexpr float kMaxEdgeThreshold = 1e6F;
// The blur that an image is taken to have already, in its own pixels.
constexpr double kInputSigma = 0.5;
// A given keypoint's size, in pixels of its octave.
constexpr float kMinSize = 0.5F;
constexpr float kMaxSize = 512;
constexpr float kMaxDegrees = 1e6F;
// In floats. It is the widest vector.
constexpr int kRowAlignment = 16;

bool is_within(float value, double low, double high) { return value >= low && value <= high; }

SiftParams checked_params(const SiftOptions& options) {
  check_feature_cap(options.max_features);
  check_range("layers", options.layers, 1, kSiftMaxLayers);
  const auto check = [](std::string_view name, float value, float low, float high) {
    if (!is_within(value, low, high)) {
      throw InvalidArgument(
          fmt::format("{} is {}; give a number from {} to {}", name, value, low, high));
    }
  };
  check("contrast_threshold", options.contrast_threshold, 0, std::numeric_limits<float>::max());
  check("edge_threshold", options.edge_threshold, 1, kMaxEdgeThreshold);
  check("sigma", options.sigma, kMinSigma, kMaxSigma);
  const float min_response = options.contrast_threshold / static_cast<float>(options.layers);
  return {.layers = options.layers,
          .min_extremum = std::floor(0.5F * min_response * 255),
          .min_response = min_response,
          .edge_ratio = options.edge_threshold,
          .sigma = options.sigma,
          .precise_upscale = options.precise_upscale ? 1 : 0,
          .root = options.root ? 1 : 0};
}

/// The blur that takes an image from one sigma to another, with as many taps as OpenCV gives it.
SiftBlur make_blur(double from, double to) {
  const double sigma = std::sqrt(std::max(to * to - from * from, 0.01));
  SiftBlur blur{.radius = static_cast<int>(std::lrint(8 * sigma + 1)) / 2};
  if (blur.radius > kSiftMaxBlurRadius) {
    throw InvalidArgument("sigma is too large for so few layers; lower it, or add layers");
  }
  const auto height = [&](int tap) {
    return std::exp(-std::pow((tap - blur.radius) / sigma, 2) / 2);
  };
  double sum = 0;
  for (int tap = 0; tap <= 2 * blur.radius; ++tap) sum += height(tap);
  for (int tap = 0; tap <= 2 * blur.radius; ++tap) {
    blur.weights[tap / 4].at[tap % 4] = static_cast<float>(height(tap) / sum);
  }
  return blur;
}

int side_in(int octave, int side) { return octave < 0 ? 2 * side : side >> octave; }
int pitch_of(int width) { return divide_up(width, kRowAlignment) * kRowAlignment; }

/// A whole octave that is made from the image, with no planes yet and no octave after it.
SiftLevel whole_level(const BatchImage& image, int index, int octave) {
  const int width = side_in(octave, image.width);
  const int rows = side_in(octave, image.height);
  return {.pitch = pitch_of(width),
          .width = width,
          .rows = rows,
          .end_row = rows,
          .image = index,
          .octave = octave,
          .next = -1,
          .next_pitch = pitch_of(width / 2),
          .next_rows = rows / 2,
          .source = kSiftFromImage,
          .image_width = image.width,
          .image_height = image.height,
          .pixels = image.first_byte,
          .mask_pixels = image.first_mask_byte};
}

}  // namespace

SiftLayout::SiftLayout(const SiftOptions& options, std::int64_t pass_floats)
    : options_(options), params_(checked_params(options)), pass_floats_(pass_floats) {
  const auto sigma_of = [&](int plane) {
    return options.sigma * std::exp2(static_cast<double>(plane) / options.layers);
  };
  blurs_[0] = make_blur(2 * kInputSigma, options.sigma);
  blurs_[kSiftUndoubledBlur] = make_blur(kInputSigma, options.sigma);
  for (int plane = 1; plane < planes(); ++plane) {
    blurs_[plane] = make_blur(sigma_of(plane - 1), sigma_of(plane));
  }
}

SiftExtent SiftLayout::detection_extent(const BatchImage& image) const {
  const int first = options_.upscale ? -1 : 0;
  int last = first;
  while (side_in(last + 1, std::min(image.width, image.height)) > 2 * kSiftBorder) ++last;
  const float largest = options_.sigma * std::exp2(1 + 0.5F / static_cast<float>(options_.layers));
  return {first, last, std::max(descriptor_radius(largest), 2 * kSiftMaxWalk + kSiftBorder)};
}

std::int64_t SiftLayout::floats_of(const BatchImage& image, int first_octave,
                                   int last_octave) const {
  std::int64_t floats = 0;
  for (int octave = first_octave; octave <= last_octave; ++octave) {
    const SiftLevel level = whole_level(image, 0, octave);
    floats += std::int64_t{level.pitch} * level.rows * planes();
  }
  return floats;
}

int SiftLayout::images_in_a_pass(std::span<const GreyView> images) const {
  int count = 0;
  std::int64_t floats = 0;
  for (const GreyView& view :
       images.first(std::min<std::size_t>(images.size(), kMaxRankedImages))) {
    const BatchImage image{view.width, view.height};
    const SiftExtent extent = detection_extent(image);
    floats += floats_of(image, extent.first_octave, extent.last_octave);
    if (floats > pass_floats_) break;
    ++count;
  }
  return std::max(count, 1);
}

std::vector<SiftPass> SiftLayout::detection_passes(std::span<const BatchImage> images) const {
  if (images.size() == 1) return passes_of(images[0], detection_extent(images[0]));
  SiftPass pass{.images = static_cast<int>(images.size())};
  for (int index = 0; index < pass.images; ++index) {
    const SiftExtent extent = detection_extent(images[index]);
    add_octaves(whole_level(images[index], index, extent.first_octave), images[index],
                extent.last_octave, pass);
  }
  return {pass};
}

bool SiftLayout::can_describe(const Keypoint& keypoint, const BatchImage& image) const {
  const int octave = sift_octave_of(keypoint.octave);
  return octave >= -1 && octave < kSiftMaxOctaves - 1 &&
         side_in(octave, std::min(image.width, image.height)) >= 3 &&
         sift_layer_of(keypoint.octave) < planes() &&
         is_within(keypoint.x, -0.5, image.width - 0.5) &&
         is_within(keypoint.y, -0.5, image.height - 0.5) &&
         is_within(keypoint.size * power_of_two(-octave), kMinSize, kMaxSize) &&
         is_within(keypoint.angle, -kMaxDegrees, kMaxDegrees);
}

std::vector<SiftPass> SiftLayout::description_passes(std::span<const Keypoint> keypoints,
                                                     const BatchImage& image) const {
  // As in OpenCV, the image is doubled only if a keypoint lies in that octave.
  SiftExtent extent;
  for (const Keypoint& keypoint : keypoints) {
    if (!can_describe(keypoint, image)) continue;
    const int octave = sift_octave_of(keypoint.octave);
    extent = {std::min(extent.first_octave, octave), std::max(extent.last_octave, octave),
              std::max(extent.reach, descriptor_radius(keypoint.size * power_of_two(-octave) / 2))};
  }
  return passes_of(image, extent);
}

std::vector<SiftPass> SiftLayout::passes_of(const BatchImage& image, SiftExtent extent) const {
  int halo = extent.reach + 2 + blurs_[kSiftUndoubledBlur].radius;
  for (int plane = 1; plane < planes(); ++plane) halo += blurs_[plane].radius;

  std::vector<SiftLevel> cut;
  SiftLevel level = whole_level(image, 0, extent.first_octave);
  int seeds_end = 0;
  while (level.octave <= extent.last_octave &&
         floats_of(image, level.octave, extent.last_octave) > pass_floats_) {
    level.next = seeds_end;
    seeds_end += level.next_pitch * level.next_rows;
    cut.push_back(level);
    level = whole_level(image, 0, level.octave + 1);
    level.source = kSiftFromSeed;
    level.seed = cut.back().next;
  }

  std::vector<SiftPass> passes;
  for (const SiftLevel& whole : cut) {
    const int fitting = static_cast<int>(pass_floats_ / (whole.pitch * planes()));
    const int strips = divide_up(whole.rows, std::max(fitting - 2 * halo, halo));
    const int rows = divide_up(whole.rows, strips);
    for (int first = 0; first < whole.rows; first += rows) {
      SiftLevel strip = whole;
      strip.top = std::max(first - halo, 0);
      strip.rows = std::min(first + rows + halo, whole.rows) - strip.top;
      strip.first_row = first - strip.top;
      strip.end_row = std::min(first + rows, whole.rows) - strip.top;
      add_planes(strip, passes.emplace_back(SiftPass{.floats = seeds_end}));
    }
  }
  if (level.octave <= extent.last_octave) {
    add_octaves(level, image, extent.last_octave,
                passes.emplace_back(SiftPass{.floats = seeds_end}));
  }
  const int floats = std::ranges::max(passes, {}, &SiftPass::floats).floats;
  for (SiftPass& pass : passes) pass.floats = floats;
  return passes;
}

void SiftLayout::add_octaves(SiftLevel first, const BatchImage& image, int last_octave,
                             SiftPass& pass) const {
  add_planes(first, pass);
  for (int octave = first.octave + 1; octave <= last_octave; ++octave) {
    pass.levels.back().next = pass.floats;
    SiftLevel level = whole_level(image, first.image, octave);
    level.source = kSiftFromBelow;
    add_planes(level, pass);
  }
}

void SiftLayout::add_planes(SiftLevel level, SiftPass& pass) const {
  const std::int64_t end = pass.floats + std::int64_t{level.pitch} * level.rows * planes();
  if (end > std::numeric_limits<int>::max() / 2) {
    throw LimitExceeded("SIFT would need over 4 GiB for so wide an image and so large a scale");
  }
  level.planes = pass.floats;
  level.plane_size = level.pitch * level.rows;
  pass.floats = static_cast<int>(end);
  pass.levels.push_back(level);
}

bool answers_for(const SiftPass& pass, const Keypoint& keypoint) {
  const int octave = sift_octave_of(keypoint.octave);
  const auto level = std::ranges::find(pass.levels, octave, &SiftLevel::octave);
  if (level == pass.levels.end()) return false;
  const int row = std::clamp(static_cast<int>(keypoint.y * power_of_two(-octave)), 0,
                             side_in(octave, level->image_height) - 1) -
                  level->top;
  return row >= level->first_row && row < level->end_row;
}

}  // namespace saccade::detail
