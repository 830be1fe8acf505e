#include "draw/drawing.hpp"

#include "draw/lettering.hpp"
#include "io/text/text_table.hpp"
#include "platform/output_file.hpp"
#include "saccade/io.hpp"

namespace saccade {
namespace detail {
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

Image<Rgb> render(Drawing drawing) {
  for (const auto& shape : drawing.shapes) {
    std::visit([&drawing](const auto& each) { draw(drawing.background, each); }, shape);
  }
  return std::move(drawing.background);
}

Figure Drawing::publish(Drawing drawing) {
  return Figure(std::make_shared<const Drawing>(std::move(drawing)));
}

}  // namespace detail

Figure::Figure(std::shared_ptr<const detail::Drawing> drawing) : drawing_(std::move(drawing)) {}

Image<Rgb> Figure::image() const { return render(*drawing_); }

void Figure::write(const std::filesystem::path& path) const {
  if (detail::ends_with_in_any_case(path.string(), ".svg")) {
    detail::OutputFile file(path);
    file.write(to_svg(*drawing_));
    file.commit();
  } else {
    write_png(path, image().view());
  }
}

}  // namespace saccade
