// Cameras, poses and meshes. Lengths are in metres.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "saccade/image.hpp"

namespace saccade {

struct Vec3 {
  float x = 0;
  float y = 0;
  float z = 0;

  friend bool operator==(const Vec3&, const Vec3&) = default;
};

/// The points between two corners, along the axes.
struct Box {
  Vec3 low;
  Vec3 high;

  friend bool operator==(const Box&, const Box&) = default;
};

/// A lens, with OpenCV's coefficients in OpenCV's order. With r2 = x^2 + y^2 and
/// s = 1 + k1 r2 + k2 r2^2 + k3 r2^3, it moves the point (x, y) of the plane z = 1 to
/// (s x + 2 p1 x y + p2 (r2 + 2 x^2), s y + 2 p2 x y + p1 (r2 + 2 y^2)).
struct Distortion {
  float k1 = 0;
  float k2 = 0;
  float p1 = 0;
  float p2 = 0;
  float k3 = 0;

  friend bool operator==(const Distortion&, const Distortion&) = default;
};

/// A camera that looks along +z: without distortion, the point (x, y, z) is seen at
/// (fx x / z + cx, fy y / z + cy). Pixel centres are at integers, x right and y down.
/// A negative focal length mirrors its axis, as ICL-NUIM's fy does.
struct Camera {
  float fx = 0;
  float fy = 0;
  float cx = 0;
  float cy = 0;
  int width = 0;
  int height = 0;
  /// Depth frames are resampled to the same camera without it, which is also what raycasts show.
  Distortion distortion{};

  friend bool operator==(const Camera&, const Camera&) = default;
};

/// A rigid motion. A pose named `b_from_a` takes a point p of frame a to
/// rotation * p + translation in frame b. The default is the identity.
struct Pose {
  std::array<double, 9> rotation{1, 0, 0, 0, 1, 0, 0, 0, 1};  ///< Row by row.
  std::array<double, 3> translation{0, 0, 0};

  friend bool operator==(const Pose&, const Pose&) = default;
};

Pose operator*(const Pose& c_from_b, const Pose& b_from_a);
Vec3 operator*(const Pose& b_from_a, const Vec3& point);
Pose inverse(const Pose& b_from_a);

/// An indexed triangle mesh. Triangles run counter-clockwise as seen from free space.
struct Mesh {
  std::vector<Vec3> vertices;
  std::vector<Vec3> normals;  ///< One for each vertex: of unit length, towards free space.
  std::vector<std::array<std::uint32_t, 3>> triangles;
  std::vector<Rgb> colors{};  ///< None, or one for each vertex.

  friend bool operator==(const Mesh&, const Mesh&) = default;
};

struct PointCloud {
  std::vector<Vec3> points;
  std::vector<Vec3> normals;  ///< One for each point: of unit length, towards free space.
  std::vector<Rgb> colors{};  ///< None, or one for each point.

  friend bool operator==(const PointCloud&, const PointCloud&) = default;
};

}  // namespace saccade
