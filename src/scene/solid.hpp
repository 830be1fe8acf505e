// Each shape's distance, normal and ray intersection, in the solid's own frame.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/vec3.hpp"
#include "scene/scene.hpp"

namespace saccade::scene {

using namespace detail::vec3;

inline constexpr float kMiss = std::numeric_limits<float>::infinity();

/// How far a point is beyond each pair of a box's faces, or a cylinder's side and ends.
inline Vec3 overshoot(const Solid& solid, const Vec3& point) {
  if (solid.shape == Shape::cylinder) {
    return Vec3{length({point.x, 0, point.z}), std::abs(point.y), -kMiss} - solid.half_size;
  }
  return Vec3{std::abs(point.x), std::abs(point.y), std::abs(point.z)} - solid.half_size;
}

inline float distance_to(const Solid& solid, const Vec3& point) {
  if (solid.shape == Shape::sphere) {
    return length(point) - solid.half_size.x;
  }
  const Vec3 over = overshoot(solid, point);
  const float outside =
      length({std::max(over.x, 0.0F), std::max(over.y, 0.0F), std::max(over.z, 0.0F)});
  const float inside = std::min(std::max({over.x, over.y, over.z}), 0.0F);
  return solid.shape == Shape::hollow_box ? -(outside + inside) : outside + inside;
}

/// The unit normal, towards free space, at a point of the surface.
inline Vec3 normal_at(const Solid& solid, const Vec3& point) {
  if (solid.shape == Shape::sphere) {
    return normalized(point);
  }
  const Vec3 over = overshoot(solid, point);
  const float sign = solid.shape == Shape::hollow_box ? -1 : 1;
  if (over.y >= std::max(over.x, over.z)) {
    return normalized({0, sign * point.y, 0});
  }
  if (solid.shape == Shape::cylinder) {
    return normalized({point.x, 0, point.z});
  }
  return normalized(over.x > over.z ? Vec3{sign * point.x, 0, 0} : Vec3{0, 0, sign * point.z});
}

/// The values of t for which origin + t * direction is inside; none if enter > leave.
struct Span {
  float enter;
  float leave;
};

inline Span overlap(const Span& a, const Span& b) {
  return {std::max(a.enter, b.enter), std::min(a.leave, b.leave)};
}

inline Span slab_span(float origin, float direction, float half_width) {
  // A direction of 0 would give 0 * infinity for a ray that lies in a face.
  const float inverse = 1 / (direction == 0 ? 1e-20F : direction);
  const float first = (-half_width - origin) * inverse;
  const float second = (half_width - origin) * inverse;
  return {std::min(first, second), std::max(first, second)};
}

inline Span ball_span(const Vec3& origin, const Vec3& direction, float radius) {
  const float inverse = 1 / std::max(dot(direction, direction), 1e-20F);
  const float middle = -dot(origin, direction) * inverse;
  const Vec3 closest = origin + direction * middle;
  const float square = (radius * radius - dot(closest, closest)) * inverse;
  const float half_chord = std::copysign(std::sqrt(std::abs(square)), square);
  return {middle - half_chord, middle + half_chord};
}

/// The t at which a ray from free space meets the surface, or kMiss. It has no branch, so that a
/// loop over pixels vectorises.
template <Shape kShape>
inline float intersect(const Vec3& half_size, const Vec3& origin, const Vec3& direction) {
  Span span{};
  if constexpr (kShape == Shape::sphere) {
    span = ball_span(origin, direction, half_size.x);
  } else if constexpr (kShape == Shape::cylinder) {
    span = overlap(ball_span({origin.x, 0, origin.z}, {direction.x, 0, direction.z}, half_size.x),
                   slab_span(origin.y, direction.y, half_size.y));
  } else {
    span = overlap(overlap(slab_span(origin.x, direction.x, half_size.x),
                           slab_span(origin.y, direction.y, half_size.y)),
                   slab_span(origin.z, direction.z, half_size.z));
  }
  const float t = kShape == Shape::hollow_box ? span.leave : span.enter;
  return span.enter <= span.leave && t > 0 ? t : kMiss;
}

}  // namespace saccade::scene
