#include "core/checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/limits.hpp"
#include "saccade/error.hpp"

namespace saccade::detail {
namespace {

// 7-Scenes' matrices are off by a few parts in ten thousand.
constexpr double kRotationTolerance = 0.01;

double determinant(const std::array<double, 9>& m) {
  return m[0] * (m[4] * m[8] - m[5] * m[7]) - m[1] * (m[3] * m[8] - m[5] * m[6]) +
         m[2] * (m[3] * m[7] - m[4] * m[6]);
}

/// R'R - I, which is zero for a rotation.
std::array<double, 9> distortion(const Pose& pose) {
  std::array<double, 9> product = (inverse(pose) * pose).rotation;
  for (const int diagonal : {0, 4, 8}) product[diagonal] -= 1;
  return product;
}

}  // namespace

void check_camera(const Camera& camera) {
  if (camera.width < 1 || camera.height < 1) {
    throw InvalidArgument(fmt::format("the camera's size is {}x{}; set its width and height",
                                      camera.width, camera.height));
  }
  if (std::max(camera.width, camera.height) > kMaxDepthSide) {
    throw LimitExceeded(fmt::format("the camera's size is {}x{}; the limit is {} pixels a side",
                                    camera.width, camera.height, kMaxDepthSide));
  }
  const bool finite = std::isfinite(camera.fx + camera.fy + camera.cx + camera.cy);
  if (!finite || std::abs(camera.fx) < 1e-3F || std::abs(camera.fy) < 1e-3F) {
    throw InvalidArgument(fmt::format(
        "the camera has fx {}, fy {}, cx {}, cy {}; give finite values in pixels, and focal "
        "lengths that are not 0",
        camera.fx, camera.fy, camera.cx, camera.cy));
  }
}

void check_depth_range(float min_depth, float max_depth) {
  if (!std::isfinite(min_depth + max_depth) || min_depth < 0 || min_depth >= max_depth) {
    throw InvalidArgument(fmt::format(
        "min_depth is {} and max_depth is {}; give finite metres with 0 <= min_depth < max_depth",
        min_depth, max_depth));
  }
}

void check_depth(const DepthView& depth, const Camera& camera, Backend backend) {
  if (depth.data() == nullptr || depth.width() < 1 || depth.height() < 1) {
    throw InvalidArgument("the depth frame is empty");
  }
  if (depth.width() != camera.width || depth.height() != camera.height) {
    throw InvalidArgument(fmt::format("the depth frame is {}x{}, but the camera is {}x{}",
                                      depth.width(), depth.height(), camera.width, camera.height));
  }
  const std::size_t pixel_bytes = depth.is_float() ? sizeof(float) : sizeof(std::uint16_t);
  if (depth.stride_bytes() < pixel_bytes * depth.width() ||
      depth.stride_bytes() % pixel_bytes != 0) {
    throw InvalidArgument(fmt::format(
        "the depth frame's stride is {} bytes; it must be a multiple of {} and at least {}",
        depth.stride_bytes(), pixel_bytes, pixel_bytes * depth.width()));
  }
  if (!std::isnormal(depth.units_per_metre()) || depth.units_per_metre() < 0) {
    throw InvalidArgument(
        fmt::format("the depth frame has {} units a metre; give a positive number, such as 1000 "
                    "for millimetres",
                    depth.units_per_metre()));
  }
  if (depth.memory() == Memory::cuda && backend != Backend::cuda) {
    throw InvalidArgument(
        fmt::format("the depth frame is in CUDA memory, which the {} back end cannot read",
                    to_string(backend)));
  }
}

Pose checked_pose(const Pose& pose, std::string_view name) {
  const auto finite = [](double value) { return std::isfinite(value); };
  if (!std::ranges::all_of(pose.rotation, finite) ||
      !std::ranges::all_of(pose.translation, finite)) {
    throw InvalidArgument(fmt::format("{} is not finite", name));
  }
  const auto large = [](double value) { return std::abs(value) > kRotationTolerance; };
  if (std::ranges::any_of(distortion(pose), large) || determinant(pose.rotation) < 0) {
    throw InvalidArgument(
        fmt::format("{} is not a rigid motion: its rotation scales, shears or mirrors "
                    "(determinant {:.4g})",
                    name, determinant(pose.rotation)));
  }
  return orthonormalized(pose);
}

// Newton's iteration for the nearest rotation: R <- R (I - (R'R - I) / 2). Each squares the error.
Pose orthonormalized(Pose pose) {
  for (int iteration = 0; iteration < 3; ++iteration) {
    Pose correction;
    const std::array<double, 9> error = distortion(pose);
    for (int index = 0; index < 9; ++index) correction.rotation[index] -= error[index] / 2;
    pose = pose * correction;
  }
  return pose;
}

}  // namespace saccade::detail
