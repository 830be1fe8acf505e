// One frame of a depth camera, as SLAM takes it.
#pragma once

#include <optional>

#include "saccade/color.hpp"
#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade {

/// A frame owns no pixels. Those in host memory have been read when Slam::process() returns.
struct Frame {
  /// The depth image, which must have the camera's width and height.
  DepthView depth;
  /// An estimate of world_from_camera, from odometry or an IMU, at which ICP starts. A good one
  /// keeps up with fast motion and fixes what the geometry leaves unconstrained, but a frame with a
  /// prior closes no loop. The first frame's prior places the map in the world; without one,
  /// SlamOptions::initial_pose does.
  std::optional<Pose> prior = std::nullopt;
  /// The colour image is optional in each frame. It is fused into the map, constrains tracking
  /// along flat walls, and enables relocalisation and loop closure. It doubles the voxels' memory,
  /// and makes a frame take about half as long again.
  ColorView color{};
};

}  // namespace saccade
