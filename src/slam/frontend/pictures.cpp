#include "slam/frontend/pictures.hpp"

#include <algorithm>
#include <array>

#include "core/checks.hpp"
#include "core/vec3.hpp"
#include "saccade/slam.hpp"
#include "tracking/kernels/search.h"

namespace saccade {
namespace {

constexpr Rgb kBlack{0, 0, 0};
constexpr Rgb kWhite{255, 255, 255};

/// Fully saturated, from red through green and blue to violet.
const auto& hue_ramp() {
  static const auto ramp = [] {
    constexpr float kLastSextant = 4.75F;
    std::array<Rgb, 1024> hues{};
    for (std::size_t step = 0; step < hues.size(); ++step) {
      const float hue = kLastSextant * static_cast<float>(step) / (hues.size() - 1);
      hues[step] =
          detail::vec3::to_color({255 * (std::abs(hue - 3) - 1), 255 * (2 - std::abs(hue - 2)),
                                  255 * (2 - std::abs(hue - 4))});
    }
    return hues;
  }();
  return ramp;
}

}  // namespace

Image<Rgb> render_depth(const DepthView& depth, float min_depth, float max_depth) {
  detail::check_depth(depth, {.width = depth.width(), .height = depth.height()}, Backend::cpu);
  detail::check_depth_range(min_depth, max_depth);
  const detail::DepthFormat format{1 / depth.units_per_metre(), min_depth,
                                   std::numeric_limits<float>::max(),
                                   static_cast<int>(depth.is_float())};
  const auto& ramp = hue_ramp();
  const float last_step = ramp.size() - 1;
  Image<Rgb> image(depth.width(), depth.height());
  for (int y = 0; y < depth.height(); ++y) {
    const auto* row = static_cast<const std::uint8_t*>(depth.data()) + depth.stride_bytes() * y;
    for (int x = 0; x < depth.width(); ++x) {
      const float metres = detail::read_depth(row, format, x);
      const float share = (metres - min_depth) / (max_depth - min_depth);
      image(x, y) = metres == 0 ? kWhite
                    : share > 1 ? kBlack
                                : ramp[static_cast<std::size_t>(share * last_step)];
    }
  }
  return image;
}

Image<Rgb> detail::color_outcomes(std::span<const std::uint8_t> outcomes, const Camera& camera) {
  std::array<Rgb, kPaired + 1> colors{};
  colors[kNoInput] = kBlack;
  colors[kOutsideImage] = {255, 0, 0};
  colors[kNoModel] = {0, 255, 0};
  colors[kTooFar] = {0, 0, 255};
  colors[kWrongNormal] = {255, 255, 0};
  colors[kPaired] = {128, 128, 128};
  Image<Rgb> image(camera.width, camera.height, colors[kNoInput]);
  std::ranges::transform(outcomes, image.begin(), [&](uchar outcome) { return colors[outcome]; });
  return image;
}

}  // namespace saccade
