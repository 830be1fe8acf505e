// Known motions for Registration's tests, worked out in double and apart from the library's warp.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "features/orb/pictures.hpp"
#include "saccade/registration.hpp"

namespace saccade::test {

using Matrix = std::array<double, 9>;
using Position = std::array<double, 2>;

inline constexpr Matrix kIdentity{1, 0, 0, 0, 1, 0, 0, 0, 1};

inline Position apply(const Matrix& h, double x, double y) {
  const double w = h[6] * x + h[7] * y + h[8];
  return {(h[0] * x + h[1] * y + h[2]) / w, (h[3] * x + h[4] * y + h[5]) / w};
}

inline Grey cropped(const Grey& image, int width, int height, int left = 0, int top = 0) {
  Grey part(width, height);
  for (int y = 0; y < height; ++y) std::copy_n(&image(left, top + y), width, &part(0, y));
  return part;
}

/// The inverse, up to scale.
inline Matrix adjugate(const Matrix& h) {
  const auto at = [&](int row, int column) { return h[row % 3 * 3 + column % 3]; };
  Matrix inverse{};
  for (int index = 0; index < 9; ++index) {
    const int r = index % 3;
    const int c = index / 3;
    inverse[index] = at(r + 1, c + 1) * at(r + 2, c + 2) - at(r + 1, c + 2) * at(r + 2, c + 1);
  }
  return inverse;
}

struct Motion {
  double rotation = 0;  ///< Radians.
  double zoom = 1;
  double squeeze = 1;      ///< It scales the width, before the rotation.
  double perspective = 0;  ///< The change of w from the left edge to the right.

  /// It keeps the image's centre nearly in place.
  [[nodiscard]] Matrix about_centre(const Grey& image) const {
    const double x = image.width() / 2.0;
    const double y = image.height() / 2.0;
    const double c = zoom * std::cos(rotation);
    const double s = zoom * std::sin(rotation);
    const double p = perspective / image.width();
    Matrix h{c * squeeze + x * p, -s, x + 2.3, s * squeeze + y * p, c, y - 1.6, p, 0, 1};
    for (int row = 0; row < 9; row += 3) h[row + 2] -= h[row] * x + h[row + 1] * y;
    return h;
  }
};

/// Bilinear; 0 beyond the outermost pixels' centres.
inline double sample(const Grey& image, Position at) {
  const double x = at[0];
  const double y = at[1];
  if (x < 0 || y < 0 || x >= image.width() - 1 || y >= image.height() - 1) return 0;
  const int left = static_cast<int>(x);
  const int top = static_cast<int>(y);
  const auto along = [&](int row) {
    return std::lerp(1.0 * image(left, row), 1.0 * image(left + 1, row), x - left);
  };
  return std::lerp(along(top), along(top + 1), y - top);
}

/// As a camera with another exposure and some noise would see the image after the motion.
inline Grey moved(const Grey& image, const Matrix& motion) {
  const Matrix back = adjugate(motion);
  Grey seen = noise(image.width(), image.height(), 10, 16);
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      double sum = 0;
      for (const double down : {-0.25, 0.25}) {
        for (const double across : {-0.25, 0.25}) {
          sum += sample(image, apply(back, x + across, y + down));
        }
      }
      seen(x, y) += std::lrint(0.2 * sum);
    }
  }
  return seen;
}

/// The mean over the image's corners, in pixels; infinite if there is no model.
inline double corner_error(const Alignment& fit, const Matrix& truth, const Grey& image) {
  if (!fit) return INFINITY;
  double sum = 0;
  for (const int y : {0, image.height() - 1}) {
    for (const int x : {0, image.width() - 1}) {
      const Position found = apply(fit.homography(), x, y);
      const Position expected = apply(truth, x, y);
      sum += std::hypot(found[0] - expected[0], found[1] - expected[1]);
    }
  }
  return sum / 4;
}

}  // namespace saccade::test
