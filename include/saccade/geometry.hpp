// Cameras, poses and meshes. Lengths are in metres.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace saccade {

struct Vec3 {
  float x = 0;
  float y = 0;
  float z = 0;

  friend bool operator==(const Vec3&, const Vec3&) = default;
};

/// A pinhole camera that looks along +z: the point (x, y, z) is seen at
/// (fx x / z + cx, fy y / z + cy). Pixel centres are at integers, x right and y down.
/// A negative focal length mirrors its axis, as ICL-NUIM's fy does.
struct Camera {
  float fx = 0;
  float fy = 0;
  float cx = 0;
  float cy = 0;
  int width = 0;
  int height = 0;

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

  friend bool operator==(const Mesh&, const Mesh&) = default;
};

}  // namespace saccade
