// A walk of 100 m through a ring of sixteen rooms, two of which are alike.
#include <numbers>
#include <random>

#include "core/vec3.hpp"
#include "scan/generated_recording.hpp"

namespace saccade::test {
namespace {

using namespace detail::vec3;

constexpr double kQuarterTurn = std::numbers::pi / 2;
constexpr float kRoomSide = 6.4F;
constexpr int kRoomsPerSide = 4;
constexpr float kHalfRing = kRoomSide * kRoomsPerSide / 2;
constexpr float kFloor = 1.4F;
constexpr float kHeight = 2.5F;
// These two lie along the ring's first side, and are furnished and painted alike.
constexpr int kTwin = 1;
constexpr int kOtherTwin = 3;

/// The room's middle, facing along the ring. Each side begins with its corner room.
Pose world_from_room(int room) {
  return turned(1, kQuarterTurn * (room / kRoomsPerSide)) *  // NOLINT(bugprone-integer-division)
         shifted(-kHalfRing, 0, kRoomSide * static_cast<float>(room % kRoomsPerSide) - kHalfRing);
}

scene::Solid standing(scene::Shape shape, const Pose& world_from_foot, Vec3 size, Rgb color) {
  return {shape, size * 0.5F, inverse(world_from_foot * shifted(0, kFloor - size.y / 2, 0)), color};
}

scene::Scene building() {
  constexpr Rgb kPlaster{226, 218, 200};
  constexpr float kOuter = 2 * kHalfRing + kRoomSide;
  constexpr float kInner = 2 * kHalfRing - kRoomSide;
  scene::Scene solids{standing(scene::Shape::hollow_box, {}, {kOuter, kHeight, kOuter}, kPlaster),
                      standing(scene::Shape::box, {}, {kInner, kHeight, kInner}, kPlaster)};
  for (int room = 0; room < 4 * kRoomsPerSide; ++room) {
    const Pose place = world_from_room(room);
    for (const double side : {-2.2, 2.2}) {
      solids.push_back(standing(scene::Shape::box, place * shifted(side, 0, kRoomSide / 2),
                                {2, kHeight, 0.3F}, kPlaster));
    }
    std::mt19937 random(room == kOtherTwin ? kTwin : room);
    const auto between = [&](float least, float most) {
      return least + (most - least) * static_cast<float>(random() % 1000) / 1000;
    };
    for (int piece = 0; piece < 12; ++piece) {
      // In a corner room, the way in is from the right.
      const bool is_left = piece % 3 != 0 || room % kRoomsPerSide == 0;
      const Pose foot =
          place * shifted((is_left ? -1 : 1) * between(1.1F, 2.6F), 0, 0.48 * piece - 2.64);
      const Pose turn = turned(1, between(0, 3));
      const float width = between(0.3F, 0.7F);
      solids.push_back(standing(piece % 4 == 0 ? scene::Shape::cylinder : scene::Shape::box,
                                foot * turn, {width, between(0.4F, 1.5F), width},
                                to_color({between(90, 240), between(90, 240), between(90, 240)})));
    }
  }
  return solids;
}

/// The camera looks ahead, outwards and down. The corners are rounded.
Pose walk_pose(double metres) {
  constexpr double kRadius = 1.4;
  constexpr double kStraight = 2 * (kHalfRing - kRadius);
  constexpr double kSide = kStraight + kRadius * kQuarterTurn;
  const double along = std::fmod(metres, kSide);
  const Pose bend = shifted(kRadius, 0, 0) * turned(1, std::max(along - kStraight, 0.0) / kRadius) *
                    shifted(-kRadius, 0, 0);
  return turned(1, kQuarterTurn * std::floor(metres / kSide)) *
         shifted(-kHalfRing, 0.04 * std::sin(2 * metres),
                 std::min(along, kStraight) - kStraight / 2) *
         bend * turned(1, -0.5 + 0.15 * std::sin(0.9 * metres)) * turned(0, -0.35);
}

/// The texture is fixed in the world, so the second twin takes its colours from the first.
void paint_twins_alike(Rgbd& frame, const scene::Scene& solids, const Pose& pose) {
  const Pose room_from_camera = inverse(world_from_room(kOtherTwin)) * pose;
  if (metres_apart(room_from_camera, {}) > kRoomSide + 1) return;
  const Image<Rgb> twin =
      scene::render_color(solids, kColorCamera, world_from_room(kTwin) * room_from_camera);
  const Depth depth = scene::render_depth(solids, kColorCamera, pose);
  const Camera& camera = kColorCamera;
  for (int y = 0; y < camera.height; ++y) {
    for (int x = 0; x < camera.width; ++x) {
      const Vec3 ray{(static_cast<float>(x) - camera.cx) / camera.fx,
                     (static_cast<float>(y) - camera.cy) / camera.fy, 1};
      const Vec3 point =
          room_from_camera * (ray * (static_cast<float>(depth(x, y)) / scene::kDepthUnitsPerMetre));
      if (std::abs(point.z) < kRoomSide / 2 &&
          std::abs(room_from_camera.translation[2]) < kRoomSide / 2 + 0.15)
        frame.color(x, y) = twin(x, y);
    }
  }
}

class LongWalk : public testing::Test, protected GeneratedRecording {};

TEST_F(LongWalk, HasItsErrorCutToAQuarterWithNoFalseLoop) {
  const scene::Scene solids = building();
  for (int number = 0; number < 1060; ++number) {
    const Pose pose = walk_pose(0.1 * number);
    Rgbd frame(solids, kColorCamera, pose, number);
    paint_twins_alike(frame, solids, pose);
    scene::bend_depth(frame.depth, kColorCamera);
    add(frame, pose);
  }
  // Besides the bent depth and its noise, the principal point is half a pixel off.
  options.sequence.camera.value().cy += 0.5F;
  options.slam = {.voxel_size = 0.04F, .close_loops = false};
  const Device cpu({.backend = Backend::cpu});
  const ScanResult open = scan(cpu);
  options.slam.close_loops = true;
  const ScanResult closed = scan(cpu);
  ASSERT_EQ(closed.tracked, truth.size());
  EXPECT_LT(absolute_trajectory_error(closed.trajectory, truth).value().rmse,
            absolute_trajectory_error(open.trajectory, truth).value().rmse / 4);

  // Where the walk passes its start again, the two laps agree, so no wall is doubled.
  const auto gap_between_laps = [&](const Trajectory& found) {
    const auto step = [](const Trajectory& path) {
      return inverse(path[40].world_from_camera) * path[1040].world_from_camera;
    };
    return metres_apart(step(found), step(truth));
  };
  EXPECT_GT(gap_between_laps(open.trajectory), 0.3);
  EXPECT_LT(gap_between_laps(closed.trajectory), 0.02);
}

}  // namespace
}  // namespace saccade::test
