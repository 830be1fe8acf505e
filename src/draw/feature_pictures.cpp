// Pictures of keypoints and of matches.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/checks.hpp"
#include "draw/canvas.hpp"
#include "imgproc/views.hpp"
#include "saccade/draw.hpp"
#include "saccade/error.hpp"

namespace saccade {
namespace detail {
namespace {

constexpr int kLongestShownSide = 4096;

/// Where an image lies in a picture.
class Panel {
 public:
  Panel(const GreyView& image, int left)
      : image_(image),
        left_(left),
        shrink_((std::max({image.width, image.height, 1}) - 1) / kLongestShownSide + 1) {
    check_image(image, "image", Backend::cpu);
  }

  [[nodiscard]] int right() const { return left_ + (image_.width + shrink_ - 1) / shrink_; }
  [[nodiscard]] int height() const { return (image_.height + shrink_ - 1) / shrink_; }
  [[nodiscard]] Spot place(double x, double y) const {
    return {left_ + (x + 0.5) / shrink_ - 0.5, (y + 0.5) / shrink_ - 0.5};
  }
  /// Strokes grow with the panel, so that they survive its fitting to a screen.
  [[nodiscard]] double stroke() const {
    return std::max(1.0, std::max(right() - left_, height()) / 1000.0);
  }

  /// Dimmed, so that colours stand out on white.
  void paste_into(Image<Rgb>& picture) const {
    constexpr double kBrightness = 0.7;
    for (int row = 0; row < height(); ++row) {
      for (int column = 0; column < right() - left_; ++column) {
        const auto grey = static_cast<std::uint8_t>(kBrightness * mean_of_block(column, row));
        picture(left_ + column, row) = {grey, grey, grey};
      }
    }
  }

 private:
  [[nodiscard]] double mean_of_block(int column, int row) const {
    double sum = 0;
    for (int y = row * shrink_; y < (row + 1) * shrink_; ++y) {
      for (int x = column * shrink_; x < (column + 1) * shrink_; ++x) {
        sum += row_of(image_, std::min(y, image_.height - 1))[std::min(x, image_.width - 1)];
      }
    }
    return sum / (shrink_ * shrink_);
  }

  GreyView image_;
  int left_;
  int shrink_;
};

Image<Rgb> picture_of_keypoints(const GreyView& image, std::span<const Keypoint> keypoints) {
  // Whole patches would hide the image and each other.
  constexpr double kRadiusOverSize = 1.0 / 7;
  const Panel panel(image, 0);
  Image<Rgb> picture(panel.right(), panel.height());
  panel.paste_into(picture);
  for (const Keypoint& keypoint : keypoints) {
    const Pen pen{hue(0.45 - 0.09 * keypoint.octave), panel.stroke()};
    const Spot centre = panel.place(keypoint.x, keypoint.y);
    const double radius = kRadiusOverSize * keypoint.size * panel.stroke();
    const double angle = keypoint.angle * std::numbers::pi / 180;
    draw_circle(picture, centre, radius, pen);
    draw_line(picture, centre,
              {centre.x + radius * std::cos(angle), centre.y + radius * std::sin(angle)}, pen);
  }
  return picture;
}

template <class Real>
Image<Rgb> picture_of_matches(const GreyView& a, const GreyView& b,
                              std::span<const Correspondence<Real>> matches,
                              std::span<const std::uint8_t> mask) {
  if (!mask.empty() && mask.size() != matches.size()) {
    throw InvalidArgument(
        fmt::format("there are {} matches, and the mask has {} values; give one each",
                    matches.size(), mask.size()));
  }
  constexpr int kGap = 8;
  const Panel first(a, 0);
  const Panel second(b, first.right() + kGap);
  Image<Rgb> picture(second.right(), std::max(first.height(), second.height()));
  first.paste_into(picture);
  second.paste_into(picture);

  const double stroke = std::max(first.stroke(), second.stroke());
  // The more lines there are, the fainter each is, so that the images still show.
  const double opacity = std::clamp(100.0 / static_cast<double>(matches.size() + 1), 0.1, 0.8);
  for (const bool dots : {false, true}) {
    for (std::size_t i = 0; i < matches.size(); ++i) {
      const Correspondence<double> match{matches[i].x1, matches[i].y1, matches[i].x2,
                                         matches[i].y2};
      if (!std::isfinite(match.x1 + match.y1)) continue;
      const Spot from = first.place(match.x1, match.y1);
      const Spot to = second.place(match.x2, match.y2);
      const bool kept = mask.empty() || mask[i] != 0;
      const Rgb color =
          kept ? hue(0.4 * match.x1 / a.width + match.y1 / a.height) : Rgb{200, 200, 200};
      if (!dots) {
        draw_line(picture, from, to, {color, stroke, kept ? opacity : opacity / 2});
      } else if (kept) {
        draw_circle(picture, from, 0, {color, 4 * stroke});
        draw_circle(picture, to, 0, {color, 4 * stroke});
      }
    }
  }
  return picture;
}

}  // namespace
}  // namespace detail

Image<Rgb> draw_keypoints(const ImageView<std::uint8_t>& image,
                          std::span<const Keypoint> keypoints) {
  return detail::picture_of_keypoints(image, keypoints);
}

Image<Rgb> draw_matches(const ImageView<std::uint8_t>& a, const ImageView<std::uint8_t>& b,
                        std::span<const Correspondence<double>> matches,
                        std::span<const std::uint8_t> mask) {
  return detail::picture_of_matches(a, b, matches, mask);
}

Image<Rgb> draw_matches(const ImageView<std::uint8_t>& a, const ImageView<std::uint8_t>& b,
                        std::span<const Correspondence<float>> matches,
                        std::span<const std::uint8_t> mask) {
  return detail::picture_of_matches(a, b, matches, mask);
}

}  // namespace saccade
