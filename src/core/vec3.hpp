// Arithmetic on Vec3 for host code that is too small to want Eigen. It has a namespace of its own
// so that it stays out of the public interface and clear of the kernels' vector functions.
#pragma once

#include <cmath>

#include "saccade/geometry.hpp"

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

/// Turns a direction by the pose's rotation alone.
inline Vec3 rotate(const Pose& b_from_a, const Vec3& direction) {
  return Pose{.rotation = b_from_a.rotation} * direction;
}

}  // namespace saccade::detail::vec3
