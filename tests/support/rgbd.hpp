// Poses, frames and scans of the generated room, for the tests of SLAM and its parts.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "saccade/slam.hpp"
#include "scene/render.hpp"
#include "scene/scene.hpp"

namespace saccade::test {

using Depth = Image<std::uint16_t>;
using scene::depth_view;

/// Small enough to be quick on PoCL, with voxels to match its pixels.
inline const Camera kSmallCamera = scene::default_camera(160, 120);
inline constexpr float kCoarseVoxel = 0.02F;

inline Pose shifted(double x, double y, double z) { return {.translation = {x, y, z}}; }

/// About axis 0, 1 or 2.
inline Pose turned(int axis, double radians) {
  const int next = (axis + 1) % 3;
  const int last = (axis + 2) % 3;
  Pose pose;
  pose.rotation[4 * next] = pose.rotation[4 * last] = std::cos(radians);
  pose.rotation[3 * last + next] = std::sin(radians);
  pose.rotation[3 * next + last] = -std::sin(radians);
  return pose;
}

inline double metres_apart(const Pose& a, const Pose& b) {
  const auto [x, y, z] = (inverse(a) * b).translation;
  return std::hypot(x, y, z);
}

inline double radians_apart(const Pose& a, const Pose& b) {
  const auto r = (inverse(a) * b).rotation;
  return std::atan2(std::hypot(r[7] - r[5], r[2] - r[6], r[3] - r[1]), r[0] + r[4] + r[8] - 1);
}

/// A noisy frame of the hand-held path.
inline Depth room_frame(int number, const Camera& camera = kSmallCamera) {
  return scene::render_kinect_depth(scene::furnished_room(), camera, scene::hand_held_pose(number),
                                    number);
}

/// Its true pose, in the first camera's frame.
inline Pose true_pose(int number) {
  return inverse(scene::hand_held_pose(0)) * scene::hand_held_pose(number);
}

inline Depth wall_frame(const Pose& world_from_camera, int seed) {
  return scene::render_kinect_depth(scene::bare_wall(), kSmallCamera, world_from_camera, seed);
}

/// Processes the room's frames from `first` up to `end`.
inline std::vector<Pose> scan_room(Slam& slam, int first, int end,
                                   const Camera& camera = kSmallCamera) {
  std::vector<Pose> poses;
  for (int number = first; number < end; ++number) {
    poses.push_back(slam.process({depth_view(room_frame(number, camera))}).world_from_camera);
  }
  return poses;
}

inline bool is_finite(const TrackingResult& result) {
  const auto finite = [](double value) { return std::isfinite(value); };
  return std::ranges::all_of(result.world_from_camera.rotation, finite) &&
         std::ranges::all_of(result.world_from_camera.translation, finite) &&
         std::ranges::all_of(result.information, finite) && finite(result.residual) &&
         finite(result.paired_share);
}

}  // namespace saccade::test
