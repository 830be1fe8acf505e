#include "scan/depth_units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <vector>

#include "core/timing.hpp"
#include "saccade/error.hpp"
#include "saccade/slam.hpp"

namespace saccade::detail {
namespace {

/// Below this share of pixels with a reading, or of readings in range, a frame is as good as blank.
constexpr double kBlankShare = 0.01;
/// With this share of its readings in range, a recording whose scale is known is just a big room.
constexpr double kUsefulShare = 0.25;
/// A Kinect reads nothing this near, in metres, but millimetres taken as 5,000 a metre land here.
constexpr float kSuspiciouslyNear = 0.45F;

}  // namespace

std::vector<float> metres_of(const DepthView& depth) {
  std::vector<float> metres(static_cast<std::size_t>(depth.width()) * depth.height());
  const auto convert = [&](const auto* pixels, float no_reading) {
    std::transform(pixels, pixels + metres.size(), metres.begin(), [&](float value) {
      return value > 0 && value < no_reading ? value / depth.units_per_metre() : 0;
    });
  };
  if (depth.is_float()) {
    convert(static_cast<const float*>(depth.data()), std::numeric_limits<float>::infinity());
  } else {
    convert(static_cast<const std::uint16_t*>(depth.data()), UINT16_MAX);
  }
  return metres;
}

std::optional<std::string> DepthUnitsCheck::check(const SequenceFrame& frame, float depth_scale) {
  if (judged_) {
    return std::nullopt;
  }
  std::vector<float> readings = metres_of(frame.depth);
  std::erase(readings, 0.0F);
  const auto count = static_cast<double>(readings.size());
  if (count < kBlankShare * frame.depth.width() * frame.depth.height()) {
    return std::nullopt;
  }
  judged_ = true;

  const SlamOptions defaults;
  const float min_depth = claims_.min_depth.value_or(defaults.min_depth);
  const float max_depth = claims_.max_depth.value_or(defaults.max_depth);
  const float middle = median(readings);
  const auto describe = [&](std::string_view finding, std::string_view other_way_out) {
    return fmt::format(
        "{}: the median depth is {:.3g} m at {} units a metre, {}. If the units are wrong, give "
        "--depth-scale (1000 for millimetres, 5000 for TUM); if the scene is really that {}",
        frame.path.string(), middle, depth_scale, finding, other_way_out);
  };

  // A range that the user has narrowed says nothing about the units.
  const bool too_far = middle > std::max(max_depth, defaults.max_depth);
  const bool too_near = middle < std::min(min_depth, defaults.min_depth);
  if (!too_far && !too_near) {
    if (middle < kSuspiciouslyNear && !claims_.min_depth) {
      return describe("nearer than most sensors read", "near, give --min-depth to say so");
    }
    return std::nullopt;
  }
  std::string message = too_far
                            ? describe(fmt::format("beyond the range's end at {} m", max_depth),
                                       "far, raise --max-depth")
                            : describe(fmt::format("short of the range's start at {} m", min_depth),
                                       "near, lower --min-depth");
  const auto in_range = static_cast<double>(std::ranges::count_if(
      readings, [&](float metres) { return metres >= min_depth && metres <= max_depth; }));
  const bool cut_on_purpose = (too_far ? claims_.max_depth : claims_.min_depth).has_value();
  if ((cut_on_purpose && in_range >= kBlankShare * count) ||
      (claims_.scale_is_known && in_range >= kUsefulShare * count)) {
    return message;
  }
  throw InvalidArgument(message);
}

}  // namespace saccade::detail
