// A disparity image in false colour.
#include <algorithm>
#include <cmath>
#include <vector>

#include "core/checks.hpp"
#include "core/vec3.hpp"
#include "imgproc/views.hpp"
#include "saccade/draw.hpp"

namespace saccade {

Image<Rgb> draw_disparity(const ImageView<float>& disparity) {
  using namespace detail::vec3;
  detail::check_image(disparity, "disparity", Backend::cpu);
  std::vector<float> values;
  for (int y = 0; y < disparity.height; ++y) {
    const float* row = detail::row_of(disparity, y);
    std::copy_if(row, row + disparity.width, std::back_inserter(values),
                 [](float value) { return std::isfinite(value); });
  }
  Image<Rgb> picture(disparity.width, disparity.height);
  if (values.empty()) return picture;
  // A few outliers must not take the range.
  const auto nearest = values.begin() + std::ssize(values) * 99 / 100;
  std::ranges::nth_element(values, nearest);
  constexpr std::array<Vec3, 5> kStops{
      {{50, 40, 150}, {30, 150, 240}, {90, 220, 110}, {250, 210, 50}, {220, 40, 30}}};
  constexpr float kLastStop = kStops.size() - 1;
  for (int y = 0; y < disparity.height; ++y) {
    for (int x = 0; x < disparity.width; ++x) {
      const float value = detail::row_of(disparity, y)[x];
      if (!std::isfinite(value)) continue;
      const float place = kLastStop * std::clamp(value / std::max(*nearest, 1.0F), 0.0F, 0.9999F);
      const auto stop = static_cast<std::size_t>(place);
      picture(x, y) =
          to_color(kStops[stop] + (kStops[stop + 1] - kStops[stop]) * (place - std::floor(place)));
    }
  }
  return picture;
}

}  // namespace saccade
