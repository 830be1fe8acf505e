// What Slam does with awkward frames and cameras.
#include "support/backends.hpp"
#include "support/rgbd.hpp"

namespace saccade::test {
namespace {

using Scans = BackendTest;
SACCADE_TEST_ON_ALL(Scans);

constexpr SlamOptions kCoarse{.voxel_size = kCoarseVoxel};

void expect_tracked(Slam& slam, int number, const Camera& camera = kSmallCamera) {
  const SlamResult result = slam.process({depth_view(room_frame(number, camera))});
  EXPECT_EQ(result.status, TrackingStatus::tracked) << "frame " << number;
  EXPECT_TRUE(result.fused);
  EXPECT_LT(metres_apart(result.world_from_camera, true_pose(number)), 0.005) << "frame " << number;
}

TEST_P(Scans, TheMapStartsAtTheFirstFrameWithReadings) {
  Slam slam(device(), kSmallCamera, kCoarse);
  const SlamResult blank = slam.process({depth_view(Depth(160, 120))});
  EXPECT_EQ(blank.status, TrackingStatus::lost);
  EXPECT_EQ(blank.reason, TrackingReason::too_few_readings);
  EXPECT_TRUE(is_finite(blank));
  EXPECT_EQ(slam.volume().memory_used(), 0);
  expect_tracked(slam, 0);
  expect_tracked(slam, 1);
}

TEST_P(Scans, FramesThatDoNotBelongLeaveTheMapAloneAndTheRunGoesOn) {
  Slam slam(device(), kSmallCamera, kCoarse);
  scan_room(slam, 0, 4);
  const Mesh before = slam.mesh();
  for (const Depth& stray : {Depth(160, 120), wall_frame({}, 0), Depth(160, 120, 11000),
                             Depth(160, 120, 9000), room_frame(400)}) {
    const SlamResult result = slam.process({depth_view(stray)});
    EXPECT_NE(result.status, TrackingStatus::tracked);
    EXPECT_NE(result.reason, TrackingReason::none);
    EXPECT_FALSE(result.fused);
    EXPECT_TRUE(is_finite(result));
  }
  EXPECT_TRUE(slam.mesh() == before);
  expect_tracked(slam, 6);
  expect_tracked(slam, 7);
}

TEST_P(Scans, ABareWallIsUnderConstrainedAndNotFused) {
  Slam slam(device(), kSmallCamera, kCoarse);
  slam.process({depth_view(wall_frame({}, 0))});
  const Mesh before = slam.mesh();
  for (int number = 1; number < 5; ++number) {
    const double step = 0.01 * number;
    const SlamResult result =
        slam.process({depth_view(wall_frame(shifted(step, 0, step), number))});
    EXPECT_EQ(result.status, TrackingStatus::under_constrained);
    EXPECT_EQ(result.reason, TrackingReason::sliding_geometry);
    EXPECT_LT(metres_apart(result.world_from_camera, shifted(0, 0, step)), 0.002);
    EXPECT_TRUE(is_finite(result));
  }
  EXPECT_TRUE(slam.mesh() == before);
}

TEST_P(Scans, PriorsCarryTheMapAlongABareWall) {
  Slam slam(device(), kSmallCamera, kCoarse);
  for (int number = 0; number < 6; ++number) {
    const Pose pose = shifted(0.2 * number, 0, 0);
    const Pose prior = number == 0 ? pose : pose * shifted(0, 0, 0.015);
    const SlamResult result = slam.process({depth_view(wall_frame(pose, number)), prior});
    EXPECT_TRUE(result.fused);
    EXPECT_LT(metres_apart(result.world_from_camera, pose), 0.003);
  }
  EXPECT_GT(std::ranges::max(slam.mesh().vertices, {}, &Vec3::x).x, 1.8);
}

TEST_P(Scans, PriorsPlaceTheMapAndBridgeAJump) {
  const Pose world_from_room = shifted(1000, -20, 3) * turned(0, 2);
  Slam slam(device(), kSmallCamera, kCoarse);
  for (const int number : {0, 1, 40, 80, 2}) {
    const Pose pose = world_from_room * scene::hand_held_pose(number);
    const Pose prior = number == 0 ? pose : pose * shifted(0.02, 0.01, 0);
    const SlamResult result = slam.process({depth_view(room_frame(number)), prior});
    EXPECT_EQ(result.status, TrackingStatus::tracked);
    EXPECT_LT(metres_apart(result.world_from_camera, pose), 0.008) << "frame " << number;
  }
}

TEST_P(Scans, ANegativeFyMirrorsTheWorldAndChangesNothingElse) {
  Camera mirrored = kSmallCamera;
  mirrored.fy = -mirrored.fy;
  Slam plain(device(), kSmallCamera, kCoarse);
  Slam slam(device(), mirrored, kCoarse);
  const std::vector<Pose> expected = scan_room(plain, 0, 8);
  const std::vector<Pose> poses = scan_room(slam, 0, 8);
  const auto [x, y, z] = expected.back().translation;
  EXPECT_LT(metres_apart({.translation = poses.back().translation}, shifted(x, -y, z)), 2e-4);

  const Mesh mesh = slam.mesh();
  std::size_t facing = 0;
  for (std::size_t index = 0; index < mesh.vertices.size(); ++index) {
    const Vec3& at = mesh.vertices[index];
    const Vec3& normal = mesh.normals[index];
    facing += static_cast<int>(at.x * normal.x + at.y * normal.y + at.z * normal.z < 0);
  }
  EXPECT_GT(facing, 0.97 * mesh.vertices.size());
}

TEST_P(Scans, AnySizeWorks) {
  for (const auto& [width, height] :
       {std::pair{157, 119}, {333, 251}, {512, 424}, {849, 481}, {1281, 723}}) {
    SCOPED_TRACE(width);
    const Camera camera = scene::default_camera(width, height);
    Slam slam(device(), camera, kCoarse);
    for (int number = 0; number < 3; ++number) expect_tracked(slam, number, camera);
  }
}

TEST_P(Scans, SizesTooSmallToTrackGiveFiniteResults) {
  for (const auto& [width, height] : {std::pair{1, 1}, {2, 2}, {64, 1}, {3, 4}, {9, 7}, {17, 33}}) {
    const Camera camera = scene::default_camera(width, height);
    Slam slam(device(), camera, kCoarse);
    for (int number = 0; number < 2; ++number) {
      EXPECT_TRUE(is_finite(slam.process({depth_view(room_frame(number, camera))}))) << width;
    }
  }
}

TEST_P(Scans, AFullMapIsReportedAndTrackingGoesOn) {
  Slam slam(device(), kSmallCamera, {.voxel_size = kCoarseVoxel, .memory_budget = 900 << 10});
  for (int number = 0; number < 4; ++number) {
    const SlamResult result = slam.process({depth_view(room_frame(number))});
    EXPECT_EQ(result.status, TrackingStatus::tracked);
    EXPECT_TRUE(result.map_full);
  }
  EXPECT_EQ(slam.volume().memory_used(), 900 << 10);
  EXPECT_GT(slam.mesh().triangles.size(), 1000);
}

// Every kernel, at a size that Oclgrind can simulate.
using TinyScans = BackendTest;
SACCADE_TEST_ON_GPUS(TinyScans);

TEST_P(TinyScans, TrackFuseFillTheMapRenderAndMesh) {
  const Camera camera = scene::default_camera(66, 50);
  Slam slam(device(), camera, {.voxel_size = 0.06F, .memory_budget = 96 << 10});
  const std::vector<Pose> poses = scan_room(slam, 0, 3, camera);
  EXPECT_LT(metres_apart(poses.back(), true_pose(2)), 0.012);
  EXPECT_EQ(slam.volume().memory_used(), 96 << 10);
  EXPECT_GT(std::ranges::max(slam.volume().raycast(camera, {}).depth()), 1);
  EXPECT_GT(slam.mesh().triangles.size(), 1000);
}

}  // namespace
}  // namespace saccade::test
