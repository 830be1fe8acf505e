// One frame of a depth camera, as SLAM takes it.
#pragma once

#include <optional>

#include "saccade/color.hpp"
#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade {

struct Frame {
  DepthView depth;
  /// A guess of world_from_camera, from odometry or an IMU, where the search starts. The first
  /// frame's prior places the map in the world; without one, SlamOptions::initial_pose does.
  std::optional<Pose> prior = std::nullopt;
  /// Optional. It is fused, holds the tracker on flat walls, and lets a lost camera be found again
  /// and loops be closed.
  ColorView color{};
};

}  // namespace saccade
