// Cameras, poses and meshes. Lengths are in metres.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "saccade/image.hpp"

namespace saccade {

struct Vec3 {
  float x = 0;
  float y = 0;
  float z = 0;

  friend bool operator==(const Vec3&, const Vec3&) = default;
};

/// An axis-aligned box. `low` must be below `high` along each axis, and both must be finite.
struct Box {
  /// The corner with the least x, y and z, in metres.
  Vec3 low;
  /// The corner with the greatest x, y and z, in metres.
  Vec3 high;

  friend bool operator==(const Box&, const Box&) = default;
};

/// Lens distortion, with OpenCV's coefficients in OpenCV's order. They have no unit, and may be any
/// finite numbers; the default is a pinhole.
///
/// With r2 = x^2 + y^2 and s = (1 + k1 r2 + k2 r2^2 + k3 r2^3) / (1 + k4 r2 + k5 r2^2 + k6 r2^3),
/// the lens moves the point (x, y) of the plane z = 1 to
/// (s x + 2 p1 x y + p2 (r2 + 2 x^2), s y + 2 p2 x y + p1 (r2 + 2 y^2)). That is the Brown-Conrady
/// model, or with k4 to k6 the rational one.
struct Distortion {
  /// The radial coefficient of r^2. It is negative for barrel distortion.
  float k1 = 0;
  /// The radial coefficient of r^4.
  float k2 = 0;
  /// The first tangential coefficient, which shifts points mostly along y.
  float p1 = 0;
  /// The second tangential coefficient, which shifts points mostly along x.
  float p2 = 0;
  /// The radial coefficient of r^6.
  float k3 = 0;
  /// These three are the rational model's denominator.
  float k4 = 0;
  float k5 = 0;
  float k6 = 0;
  /// Set it for the equidistant (Kannala-Brandt) model, in which a ray at the angle t from the axis
  /// lands at the radius t (1 + k1 t^2 + k2 t^4 + k3 t^6 + k4 t^8). The rest must then be 0.
  bool fisheye = false;

  friend bool operator==(const Distortion&, const Distortion&) = default;
};

/// A structured binding of a Distortion has k1, k2, p1, p2 and k3, as in version 0.1.
template <std::size_t kIndex, class Lens>
requires std::same_as<std::remove_cvref_t<Lens>, Distortion>
constexpr auto&& get(Lens&& lens) {
  constexpr std::array kFields{&Distortion::k1, &Distortion::k2, &Distortion::p1, &Distortion::p2,
                               &Distortion::k3};
  return std::forward<Lens>(lens).*kFields[kIndex];
}

/// The intrinsics of a pinhole camera that looks along +z: without distortion, the point (x, y, z)
/// is seen at (fx x / z + cx, fy y / z + cy). Pixel centres are at integers, with x right and y
/// down. Every number must be finite.
struct Camera {
  /// The focal length along x, in pixels, at least 0.001 in size. A negative one mirrors x.
  float fx = 0;
  /// The focal length along y, in pixels, at least 0.001 in size. A negative one mirrors y, as
  /// ICL-NUIM's does.
  float fy = 0;
  /// The principal point's column, in pixels. The image's centre is at (width - 1) / 2.
  float cx = 0;
  /// The principal point's row, in pixels. The image's centre is at (height - 1) / 2.
  float cy = 0;
  /// The width of the camera's frames, from 1 to 4,096 pixels.
  int width = 0;
  /// The height of the camera's frames, from 1 to 4,096 pixels.
  int height = 0;
  /// Unless this is all 0, each depth frame is first undistorted, which takes one more pass over
  /// it. The result has the same intrinsics with no distortion, and so have raycasts.
  Distortion distortion{};

  friend bool operator==(const Camera&, const Camera&) = default;
};

/// A rigid motion. A pose named `b_from_a` takes a point p of frame a to
/// rotation * p + translation in frame b. The default is the identity.
struct Pose {
  /// The rotation matrix R, row by row. As an input it must not mirror, and each entry of R'R must
  /// be within 0.01 of the identity's; the nearest true rotation is then used.
  std::array<double, 9> rotation{1, 0, 0, 0, 1, 0, 0, 0, 1};
  /// The translation in metres, which is where frame a's origin lies in frame b.
  std::array<double, 3> translation{0, 0, 0};

  friend bool operator==(const Pose&, const Pose&) = default;
};

Pose operator*(const Pose& c_from_b, const Pose& b_from_a);
Vec3 operator*(const Pose& b_from_a, const Vec3& point);
Pose inverse(const Pose& b_from_a);

/// An indexed triangle mesh. Triangles run counter-clockwise as seen from free space.
struct Mesh {
  /// The vertices' positions, in metres.
  std::vector<Vec3> vertices;
  /// Each vertex has a unit normal, which points into free space.
  std::vector<Vec3> normals;
  /// Each triangle is three indices into `vertices`.
  std::vector<std::array<std::uint32_t, 3>> triangles;
  /// Each vertex has a colour, or this is empty.
  std::vector<Rgb> colors{};

  friend bool operator==(const Mesh&, const Mesh&) = default;
};

struct PointCloud {
  /// The points' positions, in metres.
  std::vector<Vec3> points;
  /// Each point has a unit normal, which points into free space.
  std::vector<Vec3> normals;
  /// Each point has a colour, or this is empty.
  std::vector<Rgb> colors{};

  friend bool operator==(const PointCloud&, const PointCloud&) = default;
};

}  // namespace saccade

template <>
struct std::tuple_size<saccade::Distortion> : std::integral_constant<std::size_t, 5> {};
template <std::size_t kIndex>
struct std::tuple_element<kIndex, saccade::Distortion> : std::type_identity<float> {};
