// What stands behind a Figure: shapes over a background, which become either pixels or an SVG.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "draw/canvas.hpp"
#include "saccade/draw.hpp"

namespace saccade::detail {

struct Polyline {
  std::vector<Spot> points;
  Pen pen;
};

struct Polygon {
  std::vector<Spot> corners;
  Rgb color;
  double opacity = 1;
  Pen rim{.width = 0};  ///< Lies outside the polygon.
};

/// One line of text, with the limits that lettering.hpp states.
struct Label {
  Spot start;  ///< The left end of the baseline.
  std::string text;
  double height = 12;  ///< Of a digit.
  Rgb color;
};

/// Later shapes cover earlier ones.
struct Drawing {
  Image<Rgb> background;  ///< It sets the size.
  std::vector<std::variant<Polyline, Polygon, Label>> shapes;

  static Figure publish(Drawing drawing);
  static const Drawing& of(const Figure& figure) { return *figure.drawing_; }
};

Image<Rgb> render(Drawing drawing);
std::string to_svg(const Drawing& drawing);

}  // namespace saccade::detail
