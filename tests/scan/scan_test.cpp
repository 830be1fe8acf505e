// The library's scan. tests/cli runs it through the command, on every layout.
#include "saccade/scan.hpp"

#include <fmt/core.h>

#include "support/backends.hpp"
#include "support/rgbd.hpp"
#include "support/scratch_folder.hpp"

namespace saccade::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr int kFrames = 6;

/// A plain folder with the room's first frames, and their true poses beside it.
class Room {
 protected:
  Room() {
    Trajectory truth;
    for (int number = 0; number < kFrames; ++number) {
      write_png(frame_path(number), room_frame(number).view());
      truth.push_back({static_cast<double>(number), true_pose(number)});
    }
    write_trajectory(poses, truth);
  }

  [[nodiscard]] std::filesystem::path frame_path(int number) const {
    return folder.path(fmt::format("room/{}.png", number));
  }

  ScratchFolder folder;
  std::filesystem::path recording = folder.root() / "room";
  std::filesystem::path output = folder.root() / "out";
  std::filesystem::path poses = folder.root() / "poses.txt";
  ScanOptions options{
      .slam = {.voxel_size = kCoarseVoxel},
      .sequence = {.camera = kSmallCamera, .depth_scale = scene::kDepthUnitsPerMetre}};
};

class ScanOnEach : public BackendTest, protected Room {};
SACCADE_TEST_ON_ALL(ScanOnEach);

TEST_P(ScanOnEach, GivesWhatSlamGivesAndWritesIt) {
  options.output = output;
  options.truth = poses;
  options.refine = false;
  std::vector<std::size_t> progress;
  const ScanResult result = scan(device(), recording, options, [&](const ScanStep& step) {
    EXPECT_EQ(step.frames_total, kFrames);
    progress.push_back(step.frames_done);
  });
  EXPECT_THAT(progress, ElementsAre(1, 2, 3, 4, 5, 6));

  Slam slam(device(), kSmallCamera, options.slam);
  const std::vector<Pose> expected = scan_room(slam, 0, kFrames);
  ASSERT_EQ(result.trajectory.size(), kFrames);
  for (int number = 0; number < kFrames; ++number) {
    EXPECT_EQ(result.trajectory[number].world_from_camera, expected[number]);
  }
  EXPECT_EQ(result.mesh, slam.mesh());
  EXPECT_LT(result.ate.value().rmse, 0.005);
  EXPECT_THAT(result.warnings, IsEmpty());
  EXPECT_TRUE(result.written);
  EXPECT_FALSE(result.stopped);
  EXPECT_EQ(read_trajectory(output / "trajectory.txt").size(), kFrames);
  EXPECT_EQ(read_color(output / "preview.png").width(), 1280);
}

class Scan : public testing::Test, protected Room {
 protected:
  Device device{{.backend = Backend::cpu}};
};

TEST_F(Scan, WarnsOfLostFramesAsItGoesAndMarksTheirPoses) {
  for (const int number : {2, 3}) write_png(frame_path(number), Depth(160, 120).view());
  std::vector<std::string> heard;
  options.on_warning = [&](const std::string& warning) { heard.push_back(warning); };
  const ScanResult result = scan(device, recording, options);
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("frames 2 to 3 (from 2.png): lost")));
  EXPECT_EQ(heard, result.warnings);
  EXPECT_EQ(result.tracked, 4);
  EXPECT_EQ(result.lost, 2);
  EXPECT_TRUE(std::isnan(result.frame_poses.at(2).world_from_camera.translation[0]));
  EXPECT_FALSE(result.written);
}

TEST_F(Scan, StopsAndSkipsWhenAsked) {
  std::size_t offered = 0;
  options.should_skip = [&](const SequenceFrame& frame) {
    ++offered;
    return frame.index == 1;
  };
  options.should_stop = [&] { return offered == 4; };
  const ScanResult result = scan(device, recording, options);
  EXPECT_EQ(result.tracked, 3);
  EXPECT_EQ(result.skipped, 1);
  EXPECT_TRUE(result.stopped);
  EXPECT_GT(result.mesh.triangles.size(), 1000);
}

TEST_F(Scan, KeepsTheWorkBeforeABadFrame) {
  folder.write("room/3.png", "not a PNG");
  options.output = output;
  options.save_map = output / "room.map";
  EXPECT_THAT(error_of([&] { scan(device, recording, options); }), HasSubstr("3.png"));
  EXPECT_EQ(read_trajectory(output / "trajectory.txt").size(), 3);

  options.load_map = options.save_map;
  options.sequence.frames.first = 4;
  const ScanResult rest = scan(device, recording, options);
  ASSERT_EQ(rest.tracked, 2);
  EXPECT_LT(metres_apart(rest.trajectory.back().world_from_camera, true_pose(5)), 0.01);
}

TEST_F(Scan, GivesNoFrameAfterAnErrorAndFinishesOnce) {
  folder.write("room/1.png", "not a PNG");
  Scanner scanner(device, recording, options);
  EXPECT_TRUE(scanner.next());
  EXPECT_GT(scanner.volume().memory_used(), 0);
  EXPECT_THROW(scanner.next(), BadFile);
  EXPECT_FALSE(scanner.next());
  EXPECT_TRUE(scanner.finish().stopped);
  EXPECT_EQ(scanner.finish().frames, 1);
}

TEST_F(Scan, DoubtsTheUnitsUnlessTheRangeSaysThatTheSceneIsSo) {
  options.sequence.depth_scale = scene::kDepthUnitsPerMetre / 5;
  options.sequence.frames.end = 1;
  EXPECT_THAT(error_of<InvalidArgument>([&] { scan(device, recording, options); }),
              AllOf(HasSubstr("0.png"), HasSubstr("If the units are wrong")));
  options.slam = {.voxel_size = 0.1F, .max_depth = 25};
  const ScanResult result = scan(device, recording, options);
  EXPECT_EQ(result.tracked, 1);
  EXPECT_THAT(result.warnings, IsEmpty());
}

TEST_F(Scan, FusesWithKnownPoses) {
  Trajectory known = read_trajectory(poses);
  known.erase(known.begin() + 1);
  write_trajectory(poses, known);
  options.poses = poses;
  Scanner scanner(device, recording, options);
  EXPECT_THROW(static_cast<void>(scanner.slam()), InvalidArgument);
  while (scanner.next()) {
  }
  const ScanResult& result = scanner.finish();
  EXPECT_EQ(result.skipped, 1);
  EXPECT_LT(metres_apart(result.trajectory.at(1).world_from_camera, true_pose(2)), 1e-9);

  options.save_map = output;
  EXPECT_THROW(Scanner(device, recording, options), InvalidArgument);
}

TEST_F(Scan, RefusesToSaveTheMapOverAnotherFileBeforeItStarts) {
  options.output = output;
  options.truth = poses;
  for (const std::filesystem::path& taken : {output / "mesh.ply", poses}) {
    options.save_map = taken;
    EXPECT_THAT(error_of([&] { Scanner(device, recording, options); }),
                HasSubstr("choose a new name"));
  }
}

}  // namespace
}  // namespace saccade::test
