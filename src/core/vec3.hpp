// Arithmetic on Vec3 for host code that is too small to want Eigen. It has a namespace of its own
// so that it stays out of the public interface and clear of the kernels' vector functions.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade::detail::vec3 {

inline Vec3 operator+(const Vec3& a, const Vec3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vec3 operator-(const Vec3& a, const Vec3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vec3 operator*(const Vec3& a, float s) { return {a.x * s, a.y * s, a.z * s}; }
inline float dot(const Vec3& a, const Vec3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline float length(const Vec3& a) { return std::sqrt(dot(a, a)); }
inline Vec3 normalized(const Vec3& a) { return a * (1 / length(a)); }

inline Vec3 cross(const Vec3& a, const Vec3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// Red, green and blue, from 0 to 255.
inline Vec3 to_vector(const Rgb& color) {
  return {static_cast<float>(color.r), static_cast<float>(color.g), static_cast<float>(color.b)};
}

/// Rounds and clamps each channel; NaN gives 0.
inline Rgb to_color(const Vec3& vector) {
  const auto level = [](float value) {
    return static_cast<std::uint8_t>(std::min(255.0F, std::max(0.0F, value + 0.5F)));
  };
  return {level(vector.x), level(vector.y), level(vector.z)};
}

/// Turns a direction by the pose's rotation alone.
inline Vec3 rotate(const Pose& b_from_a, const Vec3& direction) {
  return Pose{.rotation = b_from_a.rotation} * direction;
}

}  // namespace saccade::detail::vec3
