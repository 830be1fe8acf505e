// What the model's steps ask of a mesh's triangles.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "core/vec3.hpp"

namespace saccade::detail {

using Triangle = std::array<std::uint32_t, 3>;

/// It points into free space, and its length is the triangle's area.
inline Vec3 area_vector(const Mesh& mesh, const Triangle& triangle) {
  using namespace vec3;
  const Vec3& first = mesh.vertices[triangle[0]];
  return cross(mesh.vertices[triangle[1]] - first, mesh.vertices[triangle[2]] - first) * 0.5F;
}

inline Vec3 centroid(const Mesh& mesh, const Triangle& triangle) {
  using namespace vec3;
  return (mesh.vertices[triangle[0]] + mesh.vertices[triangle[1]] + mesh.vertices[triangle[2]]) *
         (1.0F / 3);
}

/// It is the same from both ends.
inline std::uint64_t edge_key(const Triangle& triangle, int side) {
  const auto [low, high] = std::minmax(triangle[side], triangle[(side + 1) % 3]);
  return std::uint64_t{low} << 32U | high;
}

/// Calls visit(x, y, weights) for each pixel of an image that is within about `margin` pixels of a
/// triangle, whose corners' x and y are in pixels. The barycentric weights are negative outside it.
template <class Visit>
void for_each_pixel_near(const std::array<Vec3, 3>& corners, float margin, int width, int height,
                         const Visit& visit) {
  const auto& [a, b, c] = corners;
  const float twice_area = (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
  const auto span_of = [&](float Vec3::*axis, int side) {
    const auto [low, high] = std::minmax({a.*axis, b.*axis, c.*axis});
    const auto within = [&](float place) {
      return static_cast<int>(std::clamp<float>(place, 0, static_cast<float>(side)));
    };
    return std::pair(within(std::ceil(low - margin)), within(std::floor(high + margin) + 1));
  };
  const auto [left, right] = span_of(&Vec3::x, width);
  const auto [top, bottom] = span_of(&Vec3::y, height);
  if (left == right || top == bottom) return;
  const float inverse = 1 / std::copysign(std::max(std::abs(twice_area), 1e-6F), twice_area);
  // Each weight is a plane over the image.
  const Vec3 along_x{(b.y - c.y) * inverse, (c.y - a.y) * inverse, (a.y - b.y) * inverse};
  const Vec3 along_y{(c.x - b.x) * inverse, (a.x - c.x) * inverse, (b.x - a.x) * inverse};
  const auto least = [&](float Vec3::*weight) {
    return -margin * (std::abs(along_x.*weight) + std::abs(along_y.*weight));
  };
  const Vec3 limits{least(&Vec3::x), least(&Vec3::y), least(&Vec3::z)};
  using namespace vec3;
  for (int y = top; y < bottom; ++y) {
    const Vec3 in_row = Vec3{1, 0, 0} + along_y * (static_cast<float>(y) - a.y);
    for (int x = left; x < right; ++x) {
      const Vec3 weights = in_row + along_x * (static_cast<float>(x) - a.x);
      if (weights.x >= limits.x && weights.y >= limits.y && weights.z >= limits.z)
        visit(x, y, weights);
    }
  }
}

}  // namespace saccade::detail
