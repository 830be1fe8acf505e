// Between the public types and the kernels'.
#pragma once

#include "core/checks.hpp"
#include "imgproc/kernels/depth.h"
#include "runtime/gpu.hpp"
#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

inline Rigid to_rigid(const Pose& pose) {
  const auto to_point = [](const double* values) {
    return point(static_cast<float>(values[0]), static_cast<float>(values[1]),
                 static_cast<float>(values[2]));
  };
  const double* rows = pose.rotation.data();
  return {to_point(rows), to_point(rows + 3), to_point(rows + 6),
          to_point(pose.translation.data())};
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

/// The camera whose pixels are squares of `ratio` of this one's; a partial square is dropped.
inline Camera shrunk(const Camera& camera, int ratio) {
  const auto scale = static_cast<float>(ratio);
  return {camera.fx / scale,
          camera.fy / scale,
          (camera.cx + 0.5F) / scale - 0.5F,
          (camera.cy + 0.5F) / scale - 0.5F,
          camera.width / ratio,
          camera.height / ratio};
}

/// For a Camera or a Pinhole.
template <class AnyCamera>
int pixel_count(const AnyCamera& camera) {
  return camera.width * camera.height;
}

inline DepthFormat format_of(const DepthView& depth, float min_depth, float max_depth) {
  return {1 / depth.units_per_metre(), min_depth, max_depth, static_cast<int>(depth.is_float())};
}

inline Rows rows_of(const DepthView& depth) {
  const std::size_t pixel_bytes = depth.is_float() ? sizeof(float) : sizeof(std::uint16_t);
  return {depth.data(), pixel_bytes * depth.width(), static_cast<std::size_t>(depth.height()),
          depth.stride_bytes(), depth.memory()};
}

}  // namespace saccade::detail
