// Pictures of a flow field, at its own size.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/checks.hpp"
#include "draw/drawing.hpp"
#include "draw/lettering.hpp"
#include "flow/needles/kernels/needle_maths.h"
#include "imgproc/views.hpp"
#include "saccade/error.hpp"

namespace saccade {
namespace detail {
namespace {

constexpr Rgb kBlack{0, 0, 0};
constexpr Rgb kWhite{255, 255, 255};

/// `reach` is from the tail to the tip. An arrow too short for its head is a dot that leans.
Polygon arrow(Spot tail, Spot reach, double cell_size, Rgb color) {
  const double length = std::hypot(reach.x, reach.y);
  const Spot ahead = length > 0 ? Spot{reach.x / length, reach.y / length} : Spot{1, 0};
  const auto at = [&](double along, double across) {
    return Spot{tail.x + along * ahead.x - across * ahead.y,
                tail.y + along * ahead.y + across * ahead.x};
  };
  const double shaft = 0.18 * std::sqrt(cell_size);  // Half its width.
  const Pen rim{kBlack, 1.2 * shaft, 0.55};
  if (length < 3 * shaft) {
    const double dot = 1.5 * shaft;
    return {{at(-dot, 0), at(0, dot), at(std::max(length, dot), 0), at(0, -dot)}, color, 1, rim};
  }
  const double head = std::min(0.7 * length, 1.3 * std::sqrt(cell_size));
  const double barb = std::max(0.48 * head, 1.5 * shaft);
  const double neck = length - 0.85 * head;
  return {{at(0, shaft), at(neck, shaft), at(length - head, barb), at(length, 0),
           at(length - head, -barb), at(neck, -shaft), at(0, -shaft)},
          color,
          1,
          rim};
}

/// Pure blue would be lost on a dark frame.
Rgb lightened(const Vec3& hue) {
  const auto channel = [](float value) { return static_cast<std::uint8_t>(110 + 145 * value); };
  return {channel(hue.x), channel(hue.y), channel(hue.z)};
}

void add_key(Drawing& drawing, double cell_size, float max_flow) {
  const Image<Rgb>& picture = drawing.background;
  const double text_height = std::max(10.0, std::min(picture.width(), picture.height()) / 60.0);
  const std::string text =
      max_flow < 100 ? fmt::format("{:.3g} px", max_flow) : fmt::format("{:.0f} px", max_flow);
  const double length = kNeedleLengthInCells * cell_size;
  const double pad = 0.6 * text_height;
  const double right = std::round(3 * pad + length + text_width(text, text_height)) - 0.5;
  const double bottom = picture.height() - 0.5;
  const double top = bottom - std::round(text_height + 2 * pad);
  if (right > picture.width() || top < picture.height() / 2.0) {
    return;
  }
  const double middle = (top + bottom) / 2;
  drawing.shapes.emplace_back(
      Polygon{{{-0.5, top}, {right, top}, {right, bottom}, {-0.5, bottom}}, kBlack, 0.9});
  drawing.shapes.emplace_back(arrow({pad, middle}, {length, 0}, cell_size, kWhite));
  drawing.shapes.emplace_back(
      Label{{2 * pad + length, middle + text_height / 2}, text, text_height, kWhite});
}

/// Middlebury's 55 hues, from red by way of yellow, green, cyan, blue and magenta.
std::vector<std::array<int, 3>> wheel_hues() {
  struct Ramp {
    int steps, channel, sign;
  };
  std::vector<std::array<int, 3>> hues;
  std::array<int, 3> corner{255, 0, 0};
  for (const auto& [steps, channel, sign] :
       {Ramp{15, 1, 1}, {6, 0, -1}, {4, 2, 1}, {11, 1, -1}, {13, 0, 1}, {6, 2, -1}}) {
    for (int step = 0; step < steps; ++step) {
      hues.push_back(corner);
      hues.back()[channel] += sign * (255 * step / steps);
    }
    corner[channel] += sign * 255;
  }
  return hues;
}

/// Calls `convert` on each pixel, row by row.
template <class Pixel, class Convert>
auto map_pixels(const ImageView<Pixel>& view, const Convert& convert) {
  Image<decltype(convert(Pixel{}))> result(view.width, view.height);
  for (int y = 0; y < view.height; ++y) {
    std::transform(row_of(view, y), row_of(view, y) + view.width, &result(0, y), convert);
  }
  return result;
}

/// A deeper frame's finite values are stretched from black to white.
template <class Pixel>
Image<std::uint8_t> to_8_bits(const ImageView<Pixel>& frame) {
  check_image(frame, "frame", Backend::cpu);
  if constexpr (std::is_same_v<Pixel, std::uint8_t>) {
    return map_pixels(frame, [](std::uint8_t grey) { return grey; });
  }
  double darkest = INFINITY;
  double brightest = -INFINITY;
  for (int y = 0; y < frame.height; ++y) {
    for (const double value : std::span(row_of(frame, y), frame.width)) {
      if (std::isfinite(value)) {
        darkest = std::min(darkest, value);
        brightest = std::max(brightest, value);
      }
    }
  }
  return map_pixels(frame, [&](double value) -> std::uint8_t {
    const double share = (value - darkest) / (brightest - darkest);
    return std::isfinite(share) ? std::lround(255 * share) : 0;
  });
}

void check_max_flow(float max_flow) {
  if (!(max_flow >= 0 && std::isfinite(max_flow))) {
    throw InvalidArgument(
        fmt::format("max_flow is {}; give pixels, or 0 for the fastest", max_flow));
  }
}

float fastest_flow(const FlowView& field) {
  float fastest = 0;
  for (int y = 0; y < field.height; ++y) {
    for (const FlowVector flow : std::span(row_of(field, y), field.width)) {
      if (is_known(flow)) fastest = std::max(fastest, std::sqrt(flow.u * flow.u + flow.v * flow.v));
    }
  }
  return fastest;
}

Drawing needle_drawing(const Needles& needles, float max_flow, const Image<std::uint8_t>& frame) {
  Drawing drawing{Image<Rgb>(frame.width(), frame.height())};
  std::ranges::transform(frame, drawing.background.begin(), [](int grey) {
    // White falls to 60%, so that arrows stand out, and shadows keep their detail.
    const auto dimmed = static_cast<std::uint8_t>(grey - grey * grey / 640);
    return Rgb{dimmed, dimmed, dimmed};
  });
  const std::span<const FlowVector> means = needles.means();
  const std::span<const Vec3> colors = needles.colors();
  const double side = needles.cell_size();
  for (int row = 0; row < needles.rows(); ++row) {
    for (int column = 0; column < needles.columns(); ++column) {
      const int cell = row * needles.columns() + column;
      const auto [u, v] = means[cell];
      if (is_known(means[cell])) {
        const double speed = std::hypot(u, v);
        const double scale =
            speed > 0 ? kNeedleLengthInCells * side / std::max<double>(speed, max_flow) : 0;
        drawing.shapes.emplace_back(
            arrow({(column + 0.5) * side - 0.5, (row + 0.5) * side - 0.5}, {scale * u, scale * v},
                  side, speed > 0 ? lightened(colors[kNeedleVertices * cell]) : kWhite));
      }
    }
  }
  add_key(drawing, side, max_flow);
  return drawing;
}

Image<Rgb> color_wheel_picture(const FlowView& field, float max_flow) {
  const std::vector<std::array<int, 3>> hues = wheel_hues();
  const int last = static_cast<int>(hues.size()) - 1;
  return map_pixels(field, [&](FlowVector flow) {
    if (!is_known(flow)) {
      return kBlack;
    }
    const float speed = flow_speed(flow.u, flow.v);
    const float share = speed > 0 ? speed / max_flow : 0;
    const float place = (std::atan2(-flow.v, -flow.u) / std::numbers::pi_v<float> + 1) / 2 * last;
    const int before = static_cast<int>(place);
    const int after = std::min(before + 1, last);
    const auto channel = [&](int index) {
      const float from = hues[before][index];
      const float hue = from + (place - before) * (hues[after][index] - from);
      return static_cast<std::uint8_t>(share <= 1 ? 255 - share * (255 - hue) : 0.75F * hue);
    };
    return Rgb{channel(0), channel(1), channel(2)};
  });
}

}  // namespace
}  // namespace detail

Image<Rgb> draw_flow(const FlowView& field, float max_flow) {
  detail::check_image(field, "field", Backend::cpu);
  detail::check_max_flow(max_flow);
  return detail::color_wheel_picture(field, max_flow > 0 ? max_flow : detail::fastest_flow(field));
}

Figure draw_needles(const Needles& needles, const FrameView& frame, float max_flow) {
  detail::check_max_flow(max_flow);
  const Image<std::uint8_t> grey =
      std::visit([](const auto& view) { return detail::to_8_bits(view); }, frame);
  const int side = needles.cell_size();
  if (side < 1 || grey.width() / side != needles.columns() ||
      grey.height() / side != needles.rows()) {
    throw InvalidArgument(
        fmt::format("the frame is {}x{}, but the needle map has {}x{} cells of {} pixels; give the "
                    "field's frame",
                    grey.width(), grey.height(), needles.columns(), needles.rows(), side));
  }
  return detail::Drawing::publish(
      detail::needle_drawing(needles, max_flow > 0 ? max_flow : needles.max_flow(), grey));
}

}  // namespace saccade
