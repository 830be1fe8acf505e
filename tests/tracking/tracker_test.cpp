#include <gmock/gmock.h>

#include <limits>
#include <random>

#include "saccade/tracking.hpp"
#include "support/backends.hpp"
#include "support/rgbd.hpp"

namespace saccade::test {
namespace {

using Tracking = BackendTest;
SACCADE_TEST_ON_ALL(Tracking);

Depth exact_frame(const Pose& pose, const Camera& camera = kSmallCamera) {
  return scene::render_depth(scene::furnished_room(), camera, pose);
}

TEST_P(Tracking, RecoversPlantedMotionsBetweenTwoFrames) {
  Tracker tracker(device(), kSmallCamera);
  for (const int number : {0, 250, 500}) {
    const Pose start = scene::hand_held_pose(number);
    const Pose end = start * shifted(0.04, -0.03, 0.05) * turned(number % 3, 0.05);
    const SurfaceMap model = tracker.surface(depth_view(exact_frame(start)), start);
    const TrackingResult result = tracker.track(depth_view(exact_frame(end)), model);
    EXPECT_EQ(result.status, TrackingStatus::tracked);
    EXPECT_EQ(result.reason, TrackingReason::none);
    EXPECT_LT(metres_apart(result.world_from_camera, end), 0.001);
    EXPECT_LT(radians_apart(result.world_from_camera, end), 0.0005);
    EXPECT_LT(result.residual, 0.002);
    EXPECT_GT(result.paired_share, 0.7);
  }
}

TEST_P(Tracking, APriorBridgesAMotionThatIsTooLargeWithoutOne) {
  Tracker tracker(device(), kSmallCamera);
  const Pose start = scene::hand_held_pose(0);
  const Pose end = start * turned(2, 1.5);
  const SurfaceMap model = tracker.surface(depth_view(exact_frame(start)), start);
  const Depth frame = exact_frame(end);
  EXPECT_NE(tracker.track(depth_view(frame), model).status, TrackingStatus::tracked);
  const TrackingResult result = tracker.track(depth_view(frame), model, end * shifted(0.02, 0, 0));
  EXPECT_EQ(result.status, TrackingStatus::tracked);
  EXPECT_LT(metres_apart(result.world_from_camera, end), 0.001);
}

TEST_P(Tracking, TracksAgainstAVolumesRaycastOfAnotherSize) {
  TsdfVolume volume(device(), {.voxel_size = kCoarseVoxel});
  volume.integrate(depth_view(room_frame(0)), kSmallCamera, {});
  Tracker tracker(device(), kSmallCamera);
  const TrackingResult result =
      tracker.track(depth_view(room_frame(3)), volume.raycast(scene::default_camera(200, 170), {}));
  EXPECT_EQ(result.status, TrackingStatus::tracked);
  EXPECT_LT(metres_apart(result.world_from_camera, true_pose(3)), 0.004);
}

TEST_P(Tracking, TheInformationMatchesAPlainSumOverThePixels) {
  Tracker tracker(device(), kSmallCamera);
  const Depth frame = exact_frame(scene::hand_held_pose(0));
  const SurfaceMap model = tracker.surface(depth_view(frame), {});
  const TrackingResult result = tracker.track(depth_view(frame), model);

  const Image<float> depths = model.depth();
  const Image<Vec3> normals = model.normals();
  std::array<double, 36> expected{};
  for (int pixel = 0; pixel < 160 * 120; ++pixel) {
    const int row = pixel / 160;
    const double z = depths.data()[pixel];
    const double x = z * (pixel % 160 - double{kSmallCamera.cx}) / kSmallCamera.fx;
    const double y = z * (row - double{kSmallCamera.cy}) / kSmallCamera.fy;
    if (z == 0) continue;
    const Vec3 n = normals.data()[pixel];
    const std::array<double, 6> jacobian{
        n.x, n.y, n.z, y * n.z - z * n.y, z * n.x - x * n.z, x * n.y - y * n.x};
    const double cosine = (n.x * x + n.y * y + n.z * z) / z;
    const double noise = 0.0012 + 0.0019 * (z - 0.4) * (z - 0.4);
    const double sigma = noise * std::sqrt(0.36 + 0.64 * cosine * cosine) + 0.001;
    for (int entry = 0; entry < 36; ++entry) {
      expected[entry] += jacobian[entry / 6] * jacobian[entry % 6] / (sigma * sigma);
    }
  }
  for (int entry = 0; entry < 36; ++entry) {
    EXPECT_NEAR(result.information[entry], expected[entry], 1e-4 * expected[14]) << entry;
  }
}

TEST_P(Tracking, OnABareWallOnlyTheMotionThatShowsIsFound) {
  Tracker tracker(device(), kSmallCamera);
  const SurfaceMap model = tracker.surface(depth_view(wall_frame({}, 0)), {});
  const TrackingResult result = tracker.track(depth_view(wall_frame(shifted(0.03, 0, 0.02), 1)),
                                              model, shifted(0.01, -0.01, 0));
  EXPECT_EQ(result.status, TrackingStatus::under_constrained);
  EXPECT_EQ(result.reason, TrackingReason::sliding_geometry);
  EXPECT_LT(metres_apart(result.world_from_camera, shifted(0.01, -0.01, 0.02)), 0.001);
  EXPECT_LT(result.information[0], 1e-4 * result.information[14]);
}

TEST_P(Tracking, NoiseOnADistantWallIsNotTakenForShape) {
  for (const Camera& camera : {scene::default_camera(320, 240), scene::default_camera()}) {
    Tracker tracker(device(), camera);
    for (const Pose& pose : {shifted(0, 0, -1), shifted(0, 0, -2.2), turned(1, 0.5)}) {
      const auto wall = [&](int seed) {
        return scene::render_kinect_depth(scene::bare_wall(), camera, pose, seed);
      };
      const SurfaceMap model = tracker.surface(depth_view(wall(0)), pose);
      EXPECT_EQ(tracker.track(depth_view(wall(1)), model).reason, TrackingReason::sliding_geometry)
          << camera.width << " pixels, from z = " << pose.translation[2];
    }
  }
}

TEST_P(Tracking, FramesThatDoNotFitAreLostWithAReason) {
  Tracker tracker(device(), kSmallCamera);
  const Pose start = scene::hand_held_pose(0);
  const SurfaceMap model = tracker.surface(depth_view(room_frame(0)), start);
  const auto expect_lost = [&](const DepthView& depth, auto reason) {
    const TrackingResult result = tracker.track(depth, model);
    EXPECT_EQ(result.status, TrackingStatus::lost);
    EXPECT_THAT(result.reason, reason);
    EXPECT_EQ(result.world_from_camera, model.world_from_camera());
    EXPECT_TRUE(is_finite(result));
  };
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  for (const float blank : {0.0F, -1.0F, 9.0F, kInfinity, std::nanf("")}) {
    expect_lost(DepthView(Image<float>(160, 120, blank).view()), TrackingReason::too_few_readings);
  }
  // At this scale 65535 would be in range.
  expect_lost({Depth(160, 120, 65535).view(), 30000}, TrackingReason::too_few_readings);
  expect_lost(DepthView(Image<float>(160, 120, 0.3F).view()), TrackingReason::too_few_pairs);
  expect_lost(depth_view(room_frame(400)),
              testing::AnyOf(TrackingReason::too_few_pairs, TrackingReason::large_residual));
}

TEST_P(Tracking, CopesWithScatteredHolesAndSomethingInTheWay) {
  const Camera camera = scene::default_camera();
  Tracker tracker(device(), camera);
  const SurfaceMap model = tracker.surface(depth_view(room_frame(0, camera)), {});
  Depth frame = room_frame(2, camera);
  std::mt19937 random(3);
  for (int y = 0; y < 480; ++y) {
    for (int x = 0; x < 640; ++x) {
      if (x < 200) frame(x, y) = 3000;
      if (random() % 10 < 3) frame(x, y) = 0;
    }
  }
  const TrackingResult result = tracker.track(depth_view(frame), model);
  EXPECT_EQ(result.status, TrackingStatus::tracked);
  EXPECT_LT(metres_apart(result.world_from_camera, true_pose(2)), 0.003);
}

TEST_P(Tracking, RefusesAModelFromAnotherDevice) {
  Tracker other(Device({.backend = Backend::cpu}), kSmallCamera);
  const Depth frame = room_frame(0);
  const SurfaceMap model = other.surface(depth_view(frame), {});
  EXPECT_THAT([&] { return Tracker(device(), kSmallCamera).track(depth_view(frame), model); },
              testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr("another Device")));
}

}  // namespace
}  // namespace saccade::test
