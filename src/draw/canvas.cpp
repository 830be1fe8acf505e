#include "draw/canvas.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace saccade::detail {
namespace {

/// The pixel indices from `low` to `high` that an axis of `size` pixels has.
struct Range {
  Range(double low, double high, int size)
      : begin(static_cast<int>(std::clamp<double>(std::ceil(low), 0, size))),
        end(static_cast<int>(std::clamp<double>(std::floor(high) + 1, 0, size))) {}
  int begin;
  int end;
};

/// How far from a stroke's middle a pixel is still touched.
double reach(const Pen& pen) { return pen.width / 2 + 0.5; }

void paint(Rgb& pixel, double distance, const Pen& pen) {
  const double cover = pen.opacity * std::clamp(reach(pen) - distance, 0.0, 1.0);
  const auto mix = [cover](std::uint8_t under, std::uint8_t over) {
    return static_cast<std::uint8_t>(std::lround(under + cover * (over - under)));
  };
  pixel = {mix(pixel.r, pen.color.r), mix(pixel.g, pen.color.g), mix(pixel.b, pen.color.b)};
}

}  // namespace

void draw_line(Image<Rgb>& picture, Point from, Point to, const Pen& pen) {
  const double dx = to.x - from.x;
  const double dy = to.y - from.y;
  const double squared_length = dx * dx + dy * dy;
  if (!std::isfinite(squared_length)) {
    return;
  }
  const double margin = reach(pen);
  const Range rows(std::min(from.y, to.y) - margin, std::max(from.y, to.y) + margin,
                   picture.height());
  for (int y = rows.begin; y < rows.end; ++y) {
    // Only the part of the line within reach of this row matters, so the cost follows its length.
    const auto x_at = [&](double row, double if_level) {
      return from.x + dx * (dy == 0 ? if_level : std::clamp((row - from.y) / dy, 0.0, 1.0));
    };
    const auto [left, right] = std::minmax({x_at(y - margin, 0), x_at(y + margin, 1)});
    const Range columns(left - margin, right + margin, picture.width());
    for (int x = columns.begin; x < columns.end; ++x) {
      const double along = (x - from.x) * dx + (y - from.y) * dy;
      const double share = along > 0 ? std::min(along / squared_length, 1.0) : 0;
      paint(picture(x, y), std::hypot(x - from.x - share * dx, y - from.y - share * dy), pen);
    }
  }
}

void draw_circle(Image<Rgb>& picture, Point centre, double radius, const Pen& pen) {
  if (!std::isfinite(centre.x + centre.y + radius)) {
    return;
  }
  const double outer = radius + reach(pen);
  const Range rows(centre.y - outer, centre.y + outer, picture.height());
  const Range columns(centre.x - outer, centre.x + outer, picture.width());
  for (int y = rows.begin; y < rows.end; ++y) {
    for (int x = columns.begin; x < columns.end; ++x) {
      paint(picture(x, y), std::abs(std::hypot(x - centre.x, y - centre.y) - radius), pen);
    }
  }
}

Rgb hue(double turns) {
  const auto channel = [turns](double peak) {
    const double wave = std::cos(2 * std::numbers::pi * (turns - peak));
    return static_cast<std::uint8_t>(std::clamp(185 + 150 * wave, 0.0, 255.0));
  };
  return {channel(0), channel(1.0 / 3), channel(2.0 / 3)};
}

}  // namespace saccade::detail
