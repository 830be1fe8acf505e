#include "registration/planar_maps.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace saccade::detail {
namespace {

double cofactor(const Matrix3& map, int row, int column) {
  const auto at = [&](int down, int across) {
    return map[(row + down) % 3 * 3 + (column + across) % 3];
  };
  return at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1);
}

/// The part of a convex polygon where `height` is not negative (Sutherland and Hodgman 1974).
template <class Height>
std::vector<Vec2> clipped(const std::vector<Vec2>& polygon, const Height& height) {
  std::vector<Vec2> kept;
  for (std::size_t index = 0; index < polygon.size(); ++index) {
    const Vec2 from = polygon[index];
    const Vec2 to = polygon[(index + 1) % polygon.size()];
    if (height(from) >= 0) kept.push_back(from);
    if ((height(from) >= 0) != (height(to) >= 0)) {
      const double along = height(from) / (height(from) - height(to));
      kept.push_back({from.x + along * (to.x - from.x), from.y + along * (to.y - from.y)});
    }
  }
  return kept;
}

}  // namespace

Matrix3 compose(const Matrix3& outer, const Matrix3& inner) {
  Matrix3 product{};
  for (int entry = 0; entry < 9; ++entry) {
    for (int term = 0; term < 3; ++term) {
      product[entry] += outer[entry / 3 * 3 + term] * inner[3 * term + entry % 3];
    }
  }
  return product;
}

double determinant(const Matrix3& map) {
  return map[0] * cofactor(map, 0, 0) + map[1] * cofactor(map, 0, 1) + map[2] * cofactor(map, 0, 2);
}

Matrix3 invert(const Matrix3& map) {
  const double divisor = determinant(map);
  Matrix3 inverse{};
  for (int entry = 0; entry < 9; ++entry) {
    inverse[entry] = cofactor(map, entry % 3, entry / 3) / divisor;
  }
  return inverse;
}

Vec2 map_point(const Matrix3& map, Vec2 from) {
  const double w = map[6] * from.x + map[7] * from.y + map[8];
  return {(map[0] * from.x + map[1] * from.y + map[2]) / w,
          (map[3] * from.x + map[4] * from.y + map[5]) / w};
}

Matrix3 linearised(const Matrix3& map, Vec2 at) {
  const Vec2 to = map_point(map, at);
  const double w = map[6] * at.x + map[7] * at.y + map[8];
  const Matrix3 about_point{(map[0] - to.x * map[6]) / w,
                            (map[1] - to.x * map[7]) / w,
                            to.x,
                            (map[3] - to.y * map[6]) / w,
                            (map[4] - to.y * map[7]) / w,
                            to.y,
                            0,
                            0,
                            1};
  return compose(about_point, shift_by({-at.x, -at.y}));
}

double zoom_at(const Matrix3& map, Vec2 at) {
  return std::sqrt(std::abs(determinant(linearised(map, at))));
}

double squared_miss(const Matrix3& map, const Correspondence<float>& match) {
  const Vec2 to = map_point(map, {match.x1, match.y1});
  return (to.x - match.x2) * (to.x - match.x2) + (to.y - match.y2) * (to.y - match.y2);
}

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

Matrix3 to_matrix(const PlanarTransform& map) {
  Matrix3 matrix{};
  std::ranges::copy(std::bit_cast<std::array<float, 9>>(map), matrix.begin());
  return matrix;
}

PlanarTransform to_transform(const Matrix3& map) {
  std::array<float, 9> entries{};
  std::ranges::transform(map, entries.begin(),
                         [](double entry) { return static_cast<float>(entry); });
  return std::bit_cast<PlanarTransform>(entries);
}

Overlap::Overlap(const Matrix3& second_from_first, Size first, Size second) {
  const double right = first.width - 1;
  const double bottom = first.height - 1;
  corners = {{0, 0}, {right, 0}, {right, bottom}, {0, bottom}};
  // Where the map does not mirror, w has the determinant's sign. The second image's sides are then
  // linear conditions on the homogeneous point.
  const double sign = determinant(second_from_first) > 0 ? 1 : -1;
  const auto row = [&](int index, Vec2 at) {
    const double* entries = &second_from_first[3 * index];
    return sign * (entries[0] * at.x + entries[1] * at.y + entries[2]);
  };
  for (const int axis : {0, 1}) {
    const double last = (axis == 0 ? second.width : second.height) - 1;
    corners = clipped(corners, [&](Vec2 at) { return row(axis, at); });
    corners = clipped(corners, [&](Vec2 at) { return last * row(2, at) - row(axis, at); });
  }
  for (std::size_t index = 0; index < corners.size(); ++index) {
    const Vec2 from = corners[index];
    const Vec2 to = corners[(index + 1) % corners.size()];
    const double triangle = (from.x * to.y - to.x * from.y) / 2;
    area += triangle;
    centroid = {centroid.x + triangle * (from.x + to.x) / 3,
                centroid.y + triangle * (from.y + to.y) / 3};
  }
  if (area > 0) {
    centroid = {centroid.x / area, centroid.y / area};
  } else {
    area = 0;
  }
}

}  // namespace saccade::detail
