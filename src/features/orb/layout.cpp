#include "features/orb/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/limits.hpp"
#include "features/orb/kernels/corner_maths.h"
#include "imgproc/resize.hpp"
#include "saccade/error.hpp"

namespace saccade::detail {
namespace {

constexpr int kRowAlignment = 16;
constexpr int kPlaneSlack = 128;  // Vectors read past the end of the last row.
constexpr std::size_t kMaxPyramidBytes = std::numeric_limits<int>::max();

int round_up(int count, int step) { return divide_up(count, step) * step; }
int plane_bytes(const OrbLevel& level) { return level.pitch * level.height + kPlaneSlack; }

OrbParams checked_params(const OrbOptions& options) {
  check_orb_options(options);
  return make_orb_params(options);
}

/// Divides max_features among the levels by OpenCV's geometric series, except that rounding never
/// takes the total past the cap.
std::vector<int> level_quotas(const OrbOptions& options) {
  const auto factor = static_cast<float>(1.0 / options.scale_factor);
  float share = static_cast<float>(options.max_features) * (1 - factor) /
                (1 - static_cast<float>(std::pow(double{factor}, options.levels)));
  std::vector<int> quotas;
  int left = options.max_features;
  for (int octave = 0; octave + 1 < options.levels; ++octave) {
    quotas.push_back(std::min(left, static_cast<int>(std::lrint(share))));
    left -= quotas.back();
    share *= factor;
  }
  quotas.push_back(left);
  return quotas;
}

void check_pyramid_bytes(std::size_t bytes) {
  if (bytes > kMaxPyramidBytes) {
    throw LimitExceeded(fmt::format(
        "the levels and their masks take {} bytes; the limit is {}: use fewer levels or pixels",
        bytes, kMaxPyramidBytes));
  }
}

}  // namespace

OrbLayout::OrbLayout(const OrbOptions& options)
    : options_(options), params_(checked_params(options)), quotas_(level_quotas(options)) {
  for (int octave = 0; octave < options.levels; ++octave) {
    scales_.push_back(
        static_cast<float>(std::pow(double{options.scale_factor}, octave - options.first_level)));
  }
}

std::size_t OrbLayout::pyramid_bytes_for(const OrbImage& image) const {
  const double enlargement = 1.0 / scales_[0];
  const double width = image.width * enlargement;
  const double height = image.height * enlargement;
  if (std::max(width, height) > kMaxImageSide || width * height > kMaxImagePixels) {
    throw LimitExceeded(fmt::format(
        "the image is {:.0f}x{:.0f}{}; the limit is {} pixels a side and {} in all", width, height,
        options_.first_level > 0 ? " once first_level has enlarged it" : "", kMaxImageSide,
        kMaxImagePixels));
  }
  std::size_t bytes = 0;
  for (int octave = 0; octave < options_.levels; ++octave) {
    bytes += plane_bytes(shape_level(image, octave));
  }
  if (image.first_mask_byte != kOrbAbsent) bytes *= 2;
  check_pyramid_bytes(bytes);
  return bytes;
}

bool OrbLayout::arrange(std::span<const OrbImage> images) {
  if (std::ranges::equal(images, images_)) return false;
  std::size_t bytes = 0;
  for (const OrbImage& image : images) bytes += pyramid_bytes_for(image);
  check_pyramid_bytes(bytes);
  invalidate();
  levels_.clear();
  taps_.clear();
  pyramid_bytes_ = corners_ = quadrants_ = 0;
  for (std::size_t index = 0; index < images.size(); ++index) {
    const bool repeats_size = index > 0 && images[index].width == images[index - 1].width &&
                              images[index].height == images[index - 1].height;
    add_image(images[index], static_cast<int>(index), repeats_size);
  }
  images_.assign(images.begin(), images.end());
  return true;
}

OrbLevel OrbLayout::shape_level(const OrbImage& image, int octave) const {
  const auto shrunk = [inverse = 1 / scales_[octave]](int side) {
    return std::max(1, static_cast<int>(std::lrint(static_cast<float>(side) * inverse)));
  };
  OrbLevel level{.width = shrunk(image.width), .height = shrunk(image.height)};
  level.pitch = round_up(level.width + 1, kRowAlignment);
  level.octave = octave;
  level.input = image.first_byte;
  level.input_mask = image.first_mask_byte;
  level.quota = quotas_[octave];
  level.scale = scales_[octave];
  level.step_x = static_cast<float>(image.width) / static_cast<float>(level.width);
  level.step_y = static_cast<float>(image.height) / static_cast<float>(level.height);
  return level;
}

void OrbLayout::add_image(const OrbImage& image, int index, bool repeats_size) {
  const int first = index * options_.levels;
  int slot = index * options_.max_features;
  for (int octave = 0; octave < options_.levels; ++octave) {
    OrbLevel level = shape_level(image, octave);
    const bool masked = image.first_mask_byte != kOrbAbsent;
    level.image = index;
    level.base_level = first + options_.first_level;
    level.source = std::max(level.base_level, first + octave - 1);
    level.pixels = pyramid_bytes_;
    level.mask = masked ? pyramid_bytes_ + plane_bytes(level) : kOrbAbsent;
    pyramid_bytes_ += plane_bytes(level) * (masked ? 2 : 1);
    level.first_slot = slot;
    slot += level.quota;
    add_search_space(level);
    level.taps = repeats_size ? levels_[first + octave - options_.levels].taps
                              : static_cast<int>(taps_.size());
    if (!repeats_size && stage_of(octave) > 0) {
      const OrbLevel source = shape_level(image, level.source - first);
      append_resize_taps(source.width, level.width, level.pitch, taps_);
      append_resize_taps(source.height, level.height, round_up(level.height, kRowAlignment), taps_);
    }
    levels_.push_back(level);
  }
}

void OrbLayout::add_search_space(OrbLevel& level) {
  level.corners = corners_;
  level.cells = quadrants_;
  if (!is_searched(level)) return;
  const int width = level.width - 2 * params_.border;
  const int height = level.height - 2 * params_.border;
  // Non-maximum suppression leaves at most one corner in each 2x2 block.
  corners_ += divide_up(width, 2) * divide_up(height, 2);
  if (!options_.spread) return;
  // Half of the quota goes to the cells, one each, and the rest to the best of their quadrants.
  const double side = std::sqrt(2.0 * width * height / level.quota);
  level.cell_side = std::min(round_up(static_cast<int>(std::ceil(side)), 2), kMaxCellSide);
  level.cells_across = divide_up(width, level.cell_side);
  quadrants_ += 4 * level.cells_across * divide_up(height, level.cell_side);
}

OrbPatchPose OrbLayout::patch_pose_of(const Keypoint& keypoint) const {
  const OrbLevel& base_level = levels_[options_.first_level];
  const auto clears_edge = [&](float position, int side) {
    return std::rint(double{position}) >= options_.edge &&
           std::rint(double{position}) < side - options_.edge;
  };
  if (!clears_edge(keypoint.x, base_level.width) || !clears_edge(keypoint.y, base_level.height) ||
      !std::isfinite(keypoint.angle) || keypoint.octave < 0 || keypoint.octave >= options_.levels) {
    return {.level = kOrbAbsent};
  }
  const OrbLevel& level = levels_[keypoint.octave];
  const auto pixel = [&](float position, float step) {
    return static_cast<int>(options_.subpixel ? std::lrint((position + 0.5) / step - 0.5)
                                              : std::lrint(position * (1 / level.scale)));
  };
  return {keypoint.octave, pixel(keypoint.x, level.step_x), pixel(keypoint.y, level.step_y),
          std::fmod(keypoint.angle, 360.0F)};
}

int OrbLayout::stage_of(int octave) const {
  return octave < options_.first_level ? 1 : octave - options_.first_level;
}

int OrbLayout::stages() const { return 1 + std::max(stage_of(0), stage_of(options_.levels - 1)); }

bool OrbLayout::is_searched(const OrbLevel& level) const {
  return level.quota > 0 && std::min(level.width, level.height) > 2 * params_.border;
}

}  // namespace saccade::detail
