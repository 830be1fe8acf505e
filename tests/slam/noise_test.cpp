// A sensor that is noisier than a Kinect, with errors that neighbouring pixels share, as a stereo
// camera's are.
#include <random>

#include "support/backends.hpp"
#include "support/rgbd.hpp"

namespace saccade::test {
namespace {

const Camera kCamera = scene::default_camera(320, 240);

/// The standard deviation at 1 m is `metres`, and grows with the square of the depth.
Depth noisy_depth(const scene::Scene& solids, const Pose& pose, float metres, int seed) {
  constexpr int kPatch = 4;
  Depth depth = scene::render_depth(solids, kCamera, pose);
  std::mt19937 random(seed);
  Image<float> errors(kCamera.width / kPatch, kCamera.height / kPatch);
  for (float& error : errors) error = std::normal_distribution(0.0F, metres)(random);
  for (int y = 0; y < kCamera.height; ++y) {
    for (int x = 0; x < kCamera.width; ++x) {
      const float z = static_cast<float>(depth(x, y)) / scene::kDepthUnitsPerMetre;
      depth(x, y) =
          static_cast<std::uint16_t>(depth(x, y) * (1 + errors(x / kPatch, y / kPatch) * z));
    }
  }
  return depth;
}

using NoisySensor = BackendTest;
SACCADE_TEST_ON_ALL(NoisySensor);

TEST_P(NoisySensor, DoesNotMakeABareWallLookConstrained) {
  const scene::Scene wall{{scene::Shape::box, {9, 9, 0.1F}, inverse(shifted(0, 0, 1.6)), {}}};
  Slam slam(device(), kCamera, {.voxel_size = 0.02F});
  for (int number = 0; number < 8; ++number) {
    const Depth depth = noisy_depth(wall, shifted(0.02 * number, 0, 0), 0.003F, number);
    const SlamResult result = slam.process({depth_view(depth)});
    EXPECT_EQ(result.status == TrackingStatus::tracked, number == 0) << number;
  }
}

TEST_P(NoisySensor, IsTrackedThroughARoom) {
  Slam slam(device(), kCamera, {.voxel_size = 0.02F, .initial_pose = scene::hand_held_pose(0)});
  for (int number = 0; number < 20; ++number) {
    const Pose pose = scene::hand_held_pose(number);
    const Depth depth = noisy_depth(scene::furnished_room(), pose, 0.008F, number);
    const SlamResult result = slam.process({depth_view(depth)});
    ASSERT_EQ(result.status, TrackingStatus::tracked) << number;
    EXPECT_LT(metres_apart(result.world_from_camera, pose), 0.04) << number;
  }
}

}  // namespace
}  // namespace saccade::test
