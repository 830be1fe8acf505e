#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string_view>

#include "draw/drawing.hpp"
#include "draw/lettering.hpp"
#include "io/images/png.hpp"

namespace saccade::detail {
namespace {

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    unsigned bits = 0;
    for (std::size_t i = 0; i < group.size(); ++i) {
      bits |= static_cast<unsigned char>(group[i]) << (16 - 8 * i);
    }
    for (std::size_t i = 0; i < 4; ++i) {
      text += i <= group.size() ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
    }
  }
  return text;
}

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    result += c == '<' || c == '>' || c == '&' ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return result;
}

std::string hex(Rgb color) { return fmt::format("#{:02x}{:02x}{:02x}", color.r, color.g, color.b); }

std::string points(const std::vector<Spot>& list) {
  std::string text;
  for (const Spot& point : list) {
    if (std::isfinite(point.x + point.y)) {
      text += fmt::format("{}{:.2f},{:.2f}", text.empty() ? "" : " ", point.x, point.y);
    }
  }
  return text;
}

std::string stroke(const Pen& pen, double width) {
  return fmt::format(R"(stroke="{}" stroke-width="{:.3g}" stroke-opacity="{:.3g}")", hex(pen.color),
                     width, pen.opacity);
}

std::string element(const Polyline& line) {
  return fmt::format(R"(<polyline points="{}" fill="none" {}/>)", points(line.points),
                     stroke(line.pen, line.pen.width));
}

/// The fill covers the inner half of the stroke.
std::string element(const Polygon& polygon) {
  return fmt::format(R"(<polygon points="{}" fill="{}" fill-opacity="{:.3g}" {}/>)",
                     points(polygon.corners), hex(polygon.color), polygon.opacity,
                     stroke(polygon.rim, 2 * polygon.rim.width));
}

/// Its length is given so that any font fills the room that the layout left for it.
std::string element(const Label& label) {
  constexpr double kDigitsShareOfFontSize = 0.72;
  return fmt::format(
      R"(<text x="{:.2f}" y="{:.2f}" font-size="{:.3g}" textLength="{:.2f}" fill="{}">{}</text>)",
      label.start.x, label.start.y, label.height / kDigitsShareOfFontSize,
      text_width(label.text, label.height), hex(label.color), escaped(label.text));
}

std::string element(const Image<Rgb>& image) {
  const std::string place =
      fmt::format(R"(x="-0.5" y="-0.5" width="{}" height="{}")", image.width(), image.height());
  const Rgb first = image(0, 0);
  if (std::ranges::all_of(image, [first](Rgb pixel) { return pixel == first; })) {
    return fmt::format(R"(<rect {} fill="{}"/>)", place, hex(first));
  }
  return fmt::format(R"(<image {} xlink:href="data:image/png;base64,{}"/>)", place,
                     base64(encode_png(image)));
}

}  // namespace

std::string to_svg(const Drawing& drawing) {
  // The view starts at -0.5, since pixels' centres are at integers.
  std::string text = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" )"
      R"(width="{0}" height="{1}" viewBox="-0.5 -0.5 {0} {1}" font-family="sans-serif" )"
      R"(stroke-linejoin="round" stroke-linecap="round" paint-order="stroke">)"
      "\n{2}\n",
      drawing.background.width(), drawing.background.height(), element(drawing.background));
  for (const auto& shape : drawing.shapes) {
    text += std::visit([](const auto& each) { return element(each); }, shape) + '\n';
  }
  return text + "</svg>\n";
}

}  // namespace saccade::detail
