#include "draw/figure.hpp"

#include "draw/lettering.hpp"
#include "io/text/text_table.hpp"
#include "platform/file.hpp"
#include "saccade/io.hpp"

namespace saccade::detail {
namespace {

void draw(Image<Rgb>& picture, const Polyline& line) {
  for (std::size_t i = 1; i < line.points.size(); ++i) {
    draw_line(picture, line.points[i - 1], line.points[i], line.pen);
  }
}

void draw(Image<Rgb>& picture, const Polygon& polygon) {
  draw_polygon(picture, polygon.corners, polygon.color, polygon.opacity, polygon.rim);
}

void draw(Image<Rgb>& picture, const Label& label) {
  draw_text(picture, label.start, label.text, label.height, label.color);
}

}  // namespace

Image<Rgb> render(Figure figure) {
  for (const auto& shape : figure.shapes) {
    std::visit([&figure](const auto& each) { draw(figure.background, each); }, shape);
  }
  return std::move(figure.background);
}

void write_figure(const std::filesystem::path& path, Figure figure) {
  if (ends_with_in_any_case(path.string(), ".svg")) {
    OutputFile file(path);
    file.write(to_svg(figure));
    file.commit();
  } else {
    write_png(path, render(std::move(figure)).view());
  }
}

}  // namespace saccade::detail
