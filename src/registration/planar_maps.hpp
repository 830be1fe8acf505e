// Homographies in double, for the host's work on them.
#pragma once

#include <vector>

#include "robust/precision.hpp"

namespace saccade::detail {

struct Vec2 {
  double x = 0;
  double y = 0;
};

struct Size {
  int width = 0;
  int height = 0;

  [[nodiscard]] int longest() const { return width > height ? width : height; }
};

inline constexpr Matrix3 kIdentityMap{1, 0, 0, 0, 1, 0, 0, 0, 1};

inline Matrix3 shift_by(Vec2 shift) { return {1, 0, shift.x, 0, 1, shift.y, 0, 0, 1}; }
/// From a copy whose pixels are `step` times as large to the image. Their outer corners coincide.
inline Matrix3 image_from_copy(double step) {
  return {step, 0, (step - 1) / 2, 0, step, (step - 1) / 2, 0, 0, 1};
}

/// The map that applies `inner` and then `outer`.
Matrix3 compose(const Matrix3& outer, const Matrix3& inner);
Matrix3 invert(const Matrix3& map);
double determinant(const Matrix3& map);
Vec2 map_point(const Matrix3& map, Vec2 from);
/// The affine map that equals the homography at a point, to first order.
Matrix3 linearised(const Matrix3& map, Vec2 at);
/// The square root of the factor by which the map enlarges areas at a point.
double zoom_at(const Matrix3& map, Vec2 at);

/// The squared distance from where the map takes a match's first point to its second.
double squared_miss(const Matrix3& map, const Correspondence<float>& match);
/// There is at least one value, and none is NaN.
double median_of(std::vector<double> values);

Matrix3 to_matrix(const PlanarTransform& map);
PlanarTransform to_transform(const Matrix3& map);

/// The part of the first image that a map takes into the second. A map that mirrors has none.
struct Overlap {
  Overlap(const Matrix3& second_from_first, Size first, Size second);

  std::vector<Vec2> corners;  ///< It is convex.
  Vec2 centroid;
  double area = 0;
};

}  // namespace saccade::detail
