// Anti-aliased strokes on a picture.
#pragma once

#include <span>

#include "saccade/image.hpp"

namespace saccade::detail {

/// In pixels, whose centres are at integers.
struct Spot {
  double x = 0;
  double y = 0;
};

struct Segment {
  Spot from;
  Spot to;
};

struct Pen {
  Rgb color;
  double width = 1;
  double opacity = 1;
};

/// All leave out what lies beyond the picture, and draw nothing for a point that is not finite.
void draw_line(Image<Rgb>& picture, Spot from, Spot to, const Pen& pen);
void draw_circle(Image<Rgb>& picture, Spot centre, double radius, const Pen& pen);
/// One shape, with no darker joints. It is for small ones: each pixel in its box meets each
/// segment.
void draw_segments(Image<Rgb>& picture, std::span<const Segment> segments, const Pen& pen);
/// Filled, with `rim` outside its edge. The same cost applies.
void draw_polygon(Image<Rgb>& picture, std::span<const Spot> corners, Rgb color, double opacity,
                  const Pen& rim);

/// A bright colour from the wheel: 0 and 1 are red, 1/3 is green.
Rgb hue(double turns);

}  // namespace saccade::detail
