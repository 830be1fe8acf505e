#include "draw/canvas.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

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
  if (cover == 0) {
    return;
  }
  const auto mix = [cover](std::uint8_t under, std::uint8_t over) {
    return static_cast<std::uint8_t>(std::lround(under + cover * (over - under)));
  };
  pixel = {mix(pixel.r, pen.color.r), mix(pixel.g, pen.color.g), mix(pixel.b, pen.color.b)};
}

double squared_distance(Spot point, const Segment& segment) {
  const Spot span{segment.to.x - segment.from.x, segment.to.y - segment.from.y};
  const Spot offset{point.x - segment.from.x, point.y - segment.from.y};
  const double along = offset.x * span.x + offset.y * span.y;
  const double share = along > 0 ? std::min(along / (span.x * span.x + span.y * span.y), 1.0) : 0;
  const Spot miss{offset.x - share * span.x, offset.y - share * span.y};
  return miss.x * miss.x + miss.y * miss.y;
}

/// Calls `visit(pixel, place, distance)` for each pixel within `margin` of the segments' box.
template <class Visit>
void for_pixels_near(Image<Rgb>& picture, std::span<const Segment> segments, double margin,
                     const Visit& visit) {
  Spot low{INFINITY, INFINITY};
  Spot high{-INFINITY, -INFINITY};
  for (const auto& [from, to] : segments) {
    if (!std::isfinite(from.x + from.y + to.x + to.y)) {
      return;
    }
    low = {std::min({low.x, from.x, to.x}), std::min({low.y, from.y, to.y})};
    high = {std::max({high.x, from.x, to.x}), std::max({high.y, from.y, to.y})};
  }
  const Range rows(low.y - margin, high.y + margin, picture.height());
  const Range columns(low.x - margin, high.x + margin, picture.width());
  for (int y = rows.begin; y < rows.end; ++y) {
    for (int x = columns.begin; x < columns.end; ++x) {
      const Spot place{static_cast<double>(x), static_cast<double>(y)};
      double nearest = INFINITY;
      for (const Segment& segment : segments) {
        nearest = std::min(nearest, squared_distance(place, segment));
      }
      visit(picture(x, y), place, std::sqrt(nearest));
    }
  }
}

/// Whether a ray to the right crosses the outline an odd number of times.
bool is_inside(Spot point, std::span<const Segment> outline) {
  bool inside = false;
  for (const auto& [from, to] : outline) {
    inside ^= (from.y > point.y) != (to.y > point.y) &&
              point.x < from.x + (to.x - from.x) * (point.y - from.y) / (to.y - from.y);
  }
  return inside;
}

}  // namespace

void draw_line(Image<Rgb>& picture, Spot from, Spot to, const Pen& pen) {
  const double dx = to.x - from.x;
  const double dy = to.y - from.y;
  if (!std::isfinite(dx * dx + dy * dy)) {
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
      const Spot place{static_cast<double>(x), static_cast<double>(y)};
      paint(picture(x, y), std::sqrt(squared_distance(place, {from, to})), pen);
    }
  }
}

void draw_circle(Image<Rgb>& picture, Spot centre, double radius, const Pen& pen) {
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

void draw_segments(Image<Rgb>& picture, std::span<const Segment> segments, const Pen& pen) {
  for_pixels_near(
      picture, segments, reach(pen),
      [&pen](Rgb& pixel, Spot /*place*/, double distance) { paint(pixel, distance, pen); });
}

void draw_polygon(Image<Rgb>& picture, std::span<const Spot> corners, Rgb color, double opacity,
                  const Pen& rim) {
  std::vector<Segment> outline(corners.size());
  for (std::size_t i = 0; i < corners.size(); ++i) {
    outline[i] = {corners[i], corners[(i + 1) % corners.size()]};
  }
  const Pen under{rim.color, 2 * rim.width, rim.width > 0 ? rim.opacity : 0};
  for_pixels_near(picture, outline, reach(under), [&](Rgb& pixel, Spot place, double distance) {
    const double outside = is_inside(place, outline) ? -distance : distance;
    paint(pixel, outside, under);
    paint(pixel, outside, {color, 0, opacity});
  });
}

Rgb hue(double turns) {
  const auto channel = [turns](double peak) {
    const double wave = std::cos(2 * std::numbers::pi * (turns - peak));
    return static_cast<std::uint8_t>(std::clamp(185 + 150 * wave, 0.0, 255.0));
  };
  return {channel(0), channel(1.0 / 3), channel(2.0 / 3)};
}

}  // namespace saccade::detail
