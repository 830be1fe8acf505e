// People who walk through the view, stop and leave.
#include "support/backends.hpp"
#include "support/color.hpp"

namespace saccade::test {
namespace {

const SlamOptions kAmongPeople{.voxel_size = kCoarseVoxel, .moving_objects = true};

class MovingObjects : public BackendTest {};
SACCADE_TEST_ON_ALL(MovingObjects);

/// The share of the vertices that are over 5 cm from the empty room's surface.
double ghost_share(const Mesh& mesh) {
  const scene::Scene room = scene::furnished_room();
  const auto ghosts = std::ranges::count_if(mesh.vertices, [&](const Vec3& vertex) {
    return scene::signed_distance(room, scene::hand_held_pose(0) * vertex) > 0.05F;
  });
  return static_cast<double>(ghosts) / static_cast<double>(mesh.vertices.size());
}

TEST_P(MovingObjects, ThatAreThereFromTheFirstFrameAreMaskedAndLeaveNoGhost) {
  constexpr int kFrames = 50;
  Slam slam(device(), kSmallCamera, kAmongPeople);
  std::array<std::array<double, 2>, 2> pixels{};  // They are by truth, and then by mask.
  for (int number = 0; number < kFrames; ++number) {
    const Pose pose = scene::hand_held_pose(number);
    const scene::Scene room = scene::with_walkers(scene::furnished_room(), number);
    const SlamResult result =
        slam.process({depth_view(scene::render_kinect_depth(room, kSmallCamera, pose, number))});
    ASSERT_EQ(result.status, TrackingStatus::tracked) << number;
    ASSERT_LT(metres_apart(result.world_from_camera, true_pose(number)), 0.01) << number;
    const Depth with = scene::render_depth(room, kSmallCamera, pose);
    const Depth without = scene::render_depth(scene::furnished_room(), kSmallCamera, pose);
    const Image<std::uint8_t> mask = slam.moving_mask();
    for (std::size_t pixel = 0; number > 0 && pixel < mask.size(); ++pixel)
      ++pixels[with.data()[pixel] != without.data()[pixel] ? 1 : 0][mask.data()[pixel] / 255];
  }
  EXPECT_GT(pixels[1][1], 0.2 * kFrames * kSmallCamera.width * kSmallCamera.height);
  EXPECT_LT(pixels[1][0], 0.05 * pixels[1][1]);
  EXPECT_LT(pixels[0][1], 0.08 * pixels[0][0]);
  EXPECT_LT(ghost_share(slam.mesh()), 0.02);
}

TEST_P(MovingObjects, AreNotFoundInAStillRoomWhosePosesStayTheSame) {
  Slam with(device(), kSmallCamera, kAmongPeople);
  Slam without(device(), kSmallCamera, {.voxel_size = kCoarseVoxel});
  EXPECT_TRUE(scan_room(with, 0, 25) == scan_room(without, 0, 25));
  EXPECT_EQ(std::ranges::max(with.moving_mask()), 0);
}

TEST(MovingObject, JoinsTheMapWhenItStopsAndIsErasedWhenItLeaves) {
  Slam slam(Device({.backend = Backend::cpu}), kSmallCamera, {.moving_objects = true});
  int seed = 0;
  const auto watch = [&](const scene::Scene& room, int frames) {
    for (int frame = 0; frame < frames; ++frame) {
      const Depth depth = scene::render_kinect_depth(
          room, kSmallCamera,
          scene::hand_held_pose(0) *
              shifted(0.03 * std::sin(0.2 * seed), 0.03 * std::sin(0.27 * seed), 0),
          seed);
      ++seed;
      ASSERT_EQ(slam.process({depth_view(depth)}).status, TrackingStatus::tracked) << seed;
    }
  };
  scene::Scene visited = scene::furnished_room();
  const scene::Scene people = scene::walkers(0);
  visited.insert(visited.end(), people.begin(), people.begin() + std::ssize(people) / 2);
  watch(scene::furnished_room(), 10);
  watch(visited, 30);
  EXPECT_LT(ghost_share(slam.mesh()), 0.002);
  watch(visited, 80);
  EXPECT_EQ(std::ranges::max(slam.moving_mask()), 0);
  EXPECT_GT(ghost_share(slam.mesh()), 0.02);
  watch(scene::furnished_room(), 40);
  // At the view's top and bottom, some of its place is not seen again.
  Mesh mesh = slam.mesh();
  std::erase_if(mesh.vertices,
                [](const Vec3& vertex) { return std::abs(vertex.y) > 0.3F * vertex.z; });
  EXPECT_LT(ghost_share(mesh), 0.002);
}

}  // namespace
}  // namespace saccade::test
