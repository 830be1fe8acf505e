// Conversions between the public types and those of the kernels.
#pragma once

#include "core/checks.hpp"
#include "rgbd/kernels/lens.h"
#include "runtime/gpu.hpp"
#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

inline Point to_point(const Vec3& vector) { return {vector.x, vector.y, vector.z}; }

inline Rigid to_rigid(const Pose& pose) {
  const auto narrowed = [](const double* values) {
    return point(static_cast<float>(values[0]), static_cast<float>(values[1]),
                 static_cast<float>(values[2]));
  };
  const double* rows = pose.rotation.data();
  return {narrowed(rows), narrowed(rows + 3), narrowed(rows + 6),
          narrowed(pose.translation.data())};
}

inline Pose to_pose(const Rigid& rigid) {
  const auto& [x, y, z, shift] = rigid;
  return orthonormalized(
      {{x.x, x.y, x.z, y.x, y.y, y.z, z.x, z.y, z.z}, {shift.x, shift.y, shift.z}});
}

inline Pinhole to_pinhole(const Camera& camera) {
  return {camera.fx,     camera.fy,     camera.cx,    camera.cy,
          1 / camera.fx, 1 / camera.fy, camera.width, camera.height};
}

inline bool is_distorted(const Camera& camera) { return camera.distortion != Distortion{}; }

inline Camera undistorted(Camera camera) {
  camera.distortion = {};
  return camera;
}

/// The undistorted camera whose pixels are squares of `ratio` of this one's; a partial square is
/// dropped.
inline Camera downsampled(const Camera& camera, int ratio) {
  const auto scale = static_cast<float>(ratio);
  return {camera.fx / scale,
          camera.fy / scale,
          (camera.cx + 0.5F) / scale - 0.5F,
          (camera.cy + 0.5F) / scale - 0.5F,
          camera.width / ratio,
          camera.height / ratio};
}

/// The camera whose images are this one's, stretched to that size.
inline Camera resized(const Camera& camera, int width, int height) {
  if (camera.width == width && camera.height == height) return camera;
  const float across = static_cast<float>(width) / static_cast<float>(camera.width);
  const float down = static_cast<float>(height) / static_cast<float>(camera.height);
  return {camera.fx * across,
          camera.fy * down,
          (camera.cx + 0.5F) * across - 0.5F,
          (camera.cy + 0.5F) * down - 0.5F,
          width,
          height,
          camera.distortion};
}

/// Takes a Camera or a Pinhole.
template <class AnyCamera>
int pixel_count(const AnyCamera& camera) {
  return camera.width * camera.height;
}

/// The factor by which a frame is downsampled for tracking and for its colour: VGA and 848x480 are
/// halved, and 1280x720 is quartered. Four times the pixels gain about 2% in accuracy, since the
/// errors that remain are the sensor's systematic ones.
inline int default_downsample_ratio(const Camera& camera) {
  constexpr int kMaxPixels = 128 * 1024;
  int ratio = 1;
  while (pixel_count(downsampled(camera, ratio)) > kMaxPixels) ratio *= 2;
  return ratio;
}

inline LensParams make_lens_params(const Camera& camera, const DepthFormat& format) {
  const Distortion& lens = camera.distortion;
  return {to_pinhole(camera),
          format,
          lens.k1,
          lens.k2,
          lens.p1,
          lens.p2,
          lens.k3,
          lens.k4,
          lens.k5,
          lens.k6,
          static_cast<int>(lens.fisheye)};
}

/// Describes a frame as the caller gives it.
inline LensParams make_lens_params(const DepthView& depth, const Camera& camera, float min_depth,
                                   float max_depth) {
  return make_lens_params(camera, {1 / depth.units_per_metre(), min_depth, max_depth,
                                   static_cast<int>(depth.is_float())});
}

/// The frame's format in GpuDepth::bytes(): the caller's, or metres as floats if it was
/// undistorted.
inline DepthFormat uploaded_format(const DepthView& depth, const Camera& camera, float min_depth,
                                   float max_depth) {
  if (is_distorted(camera)) return {1, min_depth, max_depth, 1};
  return make_lens_params(depth, camera, min_depth, max_depth).depth;
}

inline Rows rows_of(const DepthView& depth) {
  const std::size_t pixel_bytes = depth.is_float() ? sizeof(float) : sizeof(std::uint16_t);
  return {depth.data(), pixel_bytes * depth.width(), static_cast<std::size_t>(depth.height()),
          depth.stride_bytes(), depth.memory()};
}

}  // namespace saccade::detail
