// Generated frames with colour, for the tests of what SLAM does with it.
#pragma once

#include <gtest/gtest.h>

#include "support/rgbd.hpp"

namespace saccade::test {

/// The smallest at which ORB finds enough to know a place by.
inline const Camera kColorCamera = scene::default_camera(200, 150);

struct Rgbd {
  Rgbd(const scene::Scene& scene, const Camera& camera, const Pose& world_from_camera, int seed)
      : depth(scene::render_kinect_depth(scene, camera, world_from_camera, seed)),
        color(scene::render_color(scene, camera, world_from_camera)) {}

  /// Of the hand-held path.
  explicit Rgbd(int number, const Camera& camera = kColorCamera)
      : Rgbd(scene::furnished_room(), camera, scene::hand_held_pose(number), number) {}

  [[nodiscard]] Frame frame() const {
    return {.depth = depth_view(depth), .color = {color.view()}};
  }

  Depth depth;
  Image<Rgb> color;
};

/// Every `step`-th of the room's frames up to `end`. Each must be tracked.
inline void scan_room_in_color(Slam& slam, int end, int step = 1,
                               const Camera& camera = kColorCamera) {
  for (int number = 0; number < end; number += step) {
    ASSERT_EQ(slam.process(Rgbd(number, camera).frame()).status, TrackingStatus::tracked) << number;
  }
}

/// The mean difference in a channel, over the pixels that are not black in the first image.
inline double color_error(const Image<Rgb>& found, const Image<Rgb>& truth) {
  double sum = 0;
  int count = 0;
  for (std::size_t pixel = 0; pixel < found.size(); ++pixel) {
    const Rgb& a = found.data()[pixel];
    const Rgb& b = truth.data()[pixel];
    if (a == Rgb{}) continue;
    sum += std::abs(a.r - b.r) + std::abs(a.g - b.g) + std::abs(a.b - b.b);
    count += 3;
  }
  EXPECT_GT(count / 3, found.size() / 2);
  return sum / count;
}

}  // namespace saccade::test
