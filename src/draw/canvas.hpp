// Anti-aliased strokes on a picture.
#pragma once

#include "saccade/image.hpp"

namespace saccade::detail {

/// In pixels, whose centres are at integers.
struct Point {
  double x = 0;
  double y = 0;
};

struct Pen {
  Rgb color;
  double width = 1;
  double opacity = 1;
};

/// Both leave out what lies beyond the picture, and draw nothing for a point that is not finite.
void draw_line(Image<Rgb>& picture, Point from, Point to, const Pen& pen);
void draw_circle(Image<Rgb>& picture, Point centre, double radius, const Pen& pen);

/// A bright colour from the wheel: 0 and 1 are red, 1/3 is green.
Rgb hue(double turns);

}  // namespace saccade::detail
