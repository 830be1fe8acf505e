// A drawing that can become either a PNG or an SVG.
#pragma once

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "draw/canvas.hpp"
#include "saccade/image.hpp"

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
struct Figure {
  Image<Rgb> background;  ///< It sets the size.
  std::vector<std::variant<Polyline, Polygon, Label>> shapes;
};

Image<Rgb> render(Figure figure);
std::string to_svg(const Figure& figure);

/// An SVG if the name ends in ".svg", and otherwise a PNG.
void write_figure(const std::filesystem::path& path, Figure figure);

}  // namespace saccade::detail
