// What a scan does once the camera is lost.
#include "core/rigid.hpp"
#include "scan/generated_recording.hpp"
#include "support/backends.hpp"

namespace saccade::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

class Segments : public BackendTest, protected GeneratedRecording {
 protected:
  void add_hall(int frames) {
    for (int number = 0; number < frames; ++number) {
      add(scene::ring_hall(), scene::lap_pose(0.002 * number));
    }
  }
};
SACCADE_TEST_ON_ALL(Segments);

TEST_P(Segments, AreJoinedWhenTheCameraComesBackWithColorOrWithout) {
  add_room(0, 20, 4);
  add_room(200, 0, -5);
  for (const bool color : {true, false}) {
    SCOPED_TRACE(color);
    options.color = color;
    std::size_t lost_at_the_time = 0;
    const ScanResult result = saccade::scan(device(), path(), options, [&](const ScanStep& step) {
      lost_at_the_time += step.result.status == TrackingStatus::lost ? 1 : 0;
    });
    EXPECT_GT(lost_at_the_time, 10);
    EXPECT_EQ(result.tracked, truth.size());
    EXPECT_THAT(result.segments, IsEmpty());
    EXPECT_THAT(result.warnings, IsEmpty());
    EXPECT_LT(worst_error(result.trajectory), 0.02);
    EXPECT_LT(
        scene::mean_surface_error(scene::furnished_room(), result.mesh, scene::hand_held_pose(0)),
        0.01);
  }
}

TEST_P(Segments, AndLostFramesGetASecondTryOnceTheMapHasGrown) {
  add_room(0, 8, 4);
  add_room(200, 188, -4);
  add_room(8, 200, 6);
  options.refine = false;
  EXPECT_EQ(scan(device()).lost, 4);
  options.refine = true;
  const ScanResult result = scan(device());
  EXPECT_EQ(result.tracked, truth.size());
  EXPECT_LT(worst_error(result.trajectory), 0.02);
  EXPECT_THAT(result.warnings,
              ElementsAre(StartsWith("frames 3 to 6"), HasSubstr("a second try placed 4")));
}

TEST_P(Segments, AndASecondTryTakesNoGuessAcrossFramesThatShowNothing) {
  // The room's opposite corners look alike, and the camera turns round while it is blind.
  const scene::Scene bare_room{{scene::Shape::hollow_box, {2, 1.2F, 2}}};
  const Pose corner{detail::to_rotation({-0.15, 0.38, 0.06, 0.91})};
  const Pose half_turn{detail::to_rotation({0, 1, 0, 0})};
  for (int frame = 0; frame < 4; ++frame) add(bare_room, corner);
  for (int frame = 0; frame < 6; ++frame) add(scene::Scene{}, {});
  for (int frame = 0; frame < 3; ++frame) add(bare_room, half_turn * corner);
  options.color = false;
  const ScanResult result = scan(device());
  EXPECT_EQ(result.tracked, 4);
  EXPECT_EQ(result.lost, 9);
}

TEST_P(Segments, ThatNothingJoinsStayApartAndAreWrittenApart) {
  add_room(0, 8, 4);
  add_hall(12);
  options.output = folder.root() / "out";
  const ScanResult result = scan(device());
  EXPECT_EQ(result.tracked, 3);
  EXPECT_EQ(result.lost, 12);
  ASSERT_EQ(result.segments.size(), 1);
  EXPECT_LT(worst_error(result.segments[0].trajectory), 0.02);
  EXPECT_GT(result.segments[0].mesh.triangles.size(), 1000);
  EXPECT_THAT(result.warnings,
              ElementsAre(AllOf(StartsWith("frames 3 to 14"), HasSubstr("segment-1"))));
  EXPECT_EQ(read_trajectory(*options.output / "trajectory.txt").size(), 3);
  EXPECT_EQ(read_trajectory(*options.output / "segment-1/trajectory.txt").size(), 12);
  EXPECT_THAT(folder.read("out/frames.csv"),
              AllOf(StartsWith("timestamp,status,reason,confidence,segment\n"
                               "0.000000,tracked,,1.000,0\n"),
                    HasSubstr("\n3.000000,lost,its segment is not joined to the first,1.000,1\n")));

  // A later scan leaves no stale segment, and keeps what the user put there.
  folder.write("out/segment-1/notes.txt", "mine");
  options.sequence.frames.end = 5;
  const ScanResult shorter = scan(device());
  EXPECT_THAT(shorter.segments, IsEmpty());
  EXPECT_THAT(shorter.warnings, ElementsAre(StartsWith("frames 3 to 4 (from 3.png): lost")));
  EXPECT_THAT(folder.read("out/frames.csv"), EndsWith(",0.000,\n"));
  EXPECT_FALSE(exists(*options.output / "segment-1/mesh.ply"));
  EXPECT_EQ(folder.read("out/segment-1/notes.txt"), "mine");
}

TEST_P(Segments, ThatNeverGotGoingGiveWayToTheNext) {
  add_room(0, 0, 1);
  add_hall(12);
  const ScanResult result = scan(device());
  EXPECT_EQ(result.tracked, 12);
  EXPECT_THAT(result.segments, IsEmpty());
  EXPECT_THAT(result.warnings, ElementsAre(StartsWith("frame 0 is left out")));
  EXPECT_LT(worst_error(result.trajectory), 0.02);
  EXPECT_GT(result.mesh.triangles.size(), 1000);
}

TEST_P(Segments, ShareOneMemoryBudgetWithTheirColorAndKeyframes) {
  add_room(0, 100, 4);
  add_hall(12);
  options.slam = {.voxel_size = 0.015F, .memory_budget = 6'000'000};
  const ScanResult result = scan(device());
  EXPECT_TRUE(result.map_full);
  EXPECT_GT(result.map_bytes, options.slam.memory_budget / 4);
  EXPECT_LT(result.map_bytes, options.slam.memory_budget / 2);
  EXPECT_THAT(result.segments, IsEmpty());
  EXPECT_THAT(result.warnings, testing::Contains(HasSubstr("no room for another")));
}

TEST_P(Segments, ThatWereJoinedAreSavedAsOneMap) {
  add_room(0, 8, 4);
  add_room(160, 0, -8);
  options.save_map = folder.root() / "room.map";
  const ScanResult first = scan(device());
  ASSERT_EQ(first.tracked, truth.size());

  options.load_map = std::exchange(options.save_map, std::nullopt);
  options.sequence.frames = {3, 4};
  const ScanResult resumed = scan(device());
  EXPECT_LT(metres_apart(resumed.trajectory.at(0).world_from_camera, true_pose(160)), 0.02);
}

}  // namespace
}  // namespace saccade::test
