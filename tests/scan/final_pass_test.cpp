// The final adjustment and the second fusion.
#include <sys/stat.h>

#include <fstream>
#include <thread>

#include "scan/generated_recording.hpp"

namespace saccade::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class FinalPass : public testing::Test, protected GeneratedRecording {
 protected:
  [[nodiscard]] double ate_of(const ScanResult& result) const {
    // Where the lap meets its start, the drift can lose a few frames.
    EXPECT_GT(result.tracked, 0.95 * truth.size());
    return absolute_trajectory_error(result.trajectory, truth).value().rmse;
  }

  /// They are joined, so their frames have to be fused again.
  void add_two_segments() {
    add_room(0, 8, 4);
    add_room(160, 0, -8);
  }

  [[nodiscard]] ScanResult scan_through_pipe(const Device& device) const {
    const std::filesystem::path fifo = folder.root() / "fifo";
    mkfifo(fifo.c_str(), S_IRWXU);
    const std::jthread writer([&] {
      std::ofstream out(fifo, std::ios::binary);
      const auto send = [&](const char* kind, const void* pixels, int pixel_bytes) {
        out << fmt::format("{} {} {}\n", kind, kColorCamera.width, kColorCamera.height);
        out.write(static_cast<const char*>(pixels),
                  kColorCamera.width * kColorCamera.height * pixel_bytes);
      };
      for (const SequenceFrame& frame :
           open_sequence(path(), {.camera = kColorCamera, .color = true})) {
        send("color", frame.color_image->data(), 3);
        send("depth", frame.depth.data(), 2);
      }
    });
    return saccade::scan(device, fifo, options);
  }

  Device cpu{{.backend = Backend::cpu}};
};

TEST_F(FinalPass, SpreadsTheDriftOfALapWithColorOrWithout) {
  constexpr int kFrames = 260;
  for (int number = 0; number < kFrames; ++number) {
    const Pose pose = scene::lap_pose(1.08 * number / kFrames);
    Rgbd frame(scene::ring_hall(), kColorCamera, pose, number);
    scene::bend_depth(frame.depth, kColorCamera);
    add(frame, pose);
  }
  options.slam.voxel_size = 0.04F;
  for (const bool color : {true, false}) {
    options.color = color;
    options.slam.close_loops = false;
    const ScanResult open = scan(cpu);
    EXPECT_FALSE(open.refined);
    EXPECT_EQ(open.loop_closure, "it is turned off");
    options.slam.close_loops = true;
    const ScanResult closed = scan(cpu);
    EXPECT_TRUE(closed.refined);
    EXPECT_LT(ate_of(closed), ate_of(open) / 3) << color;
  }
}

TEST_F(FinalPass, ThatIsStoppedOrFailsLeavesTheFirstPass) {
  add_two_segments();
  options.refine = false;
  const ScanResult first = scan(cpu);

  options.refine = true;
  std::size_t questions = 0;
  options.should_stop = [&] { return ++questions > 2 * truth.size() - 3; };
  const ScanResult stopped = scan(cpu);
  EXPECT_FALSE(stopped.refined);
  EXPECT_THAT(stopped.warnings, ElementsAre(HasSubstr("the final pass was stopped")));
  EXPECT_EQ(stopped.trajectory.back().world_from_camera, first.trajectory.back().world_from_camera);
  EXPECT_EQ(stopped.mesh, first.mesh);

  options.should_stop = nullptr;
  options.output = folder.root() / "out";
  Scanner scanner(cpu, path(), options);
  while (scanner.next()) {
  }
  folder.write("frames/depth/7.png", "not a PNG");
  EXPECT_THAT(error_of([&] { scanner.finish(); }), HasSubstr("7.png"));
  EXPECT_TRUE(scanner.result().written);
  EXPECT_EQ(scanner.result().mesh, first.mesh);
}

TEST_F(FinalPass, IsGivenUpBeforeAnySurfaceIs) {
  add_two_segments();
  const ScanResult free = scan(cpu);
  ASSERT_THAT(free.warnings, testing::IsEmpty());
  // That holds the voxels, their colour and the keyframes, but no second map.
  options.slam.memory_budget = 4 * free.map_bytes + 500'000;
  const ScanResult tight = scan(cpu);
  EXPECT_FALSE(tight.refined);
  EXPECT_FALSE(tight.map_full);
  EXPECT_EQ(tight.tracked, truth.size());
  EXPECT_THAT(tight.warnings, ElementsAre(HasSubstr("the final pass has no room")));
}

TEST_F(FinalPass, RemovesADepthBiasOnlyWhereThereIsOne) {
  constexpr int kFrames = 200;
  // In 1 / metres, at the left and right edges. It tilts a wall 2 m away by 6 cm either way.
  for (const float tilt : {0.0F, 0.015F}) {
    truth.clear();
    for (int number = 0; number < kFrames; ++number) {
      const Pose pose = scene::lap_pose(0.8 * number / kFrames);
      Rgbd frame(scene::ring_hall(), kColorCamera, pose, number);
      for (int y = 0; y < kColorCamera.height; ++y) {
        for (int x = 0; x < kColorCamera.width; ++x) {
          const double metres = frame.depth(x, y) / double{scene::kDepthUnitsPerMetre};
          const double bias = tilt * (2.0 * x / kColorCamera.width - 1);
          frame.depth(x, y) = static_cast<std::uint16_t>(frame.depth(x, y) / (1 + bias * metres));
        }
      }
      add(frame, pose);
    }
    options.refine = true;
    const ScanResult refined = scan(cpu);
    EXPECT_EQ(refined.removed_depth_bias, tilt > 0);
    options.refine = false;
    if (tilt > 0) {
      EXPECT_LT(ate_of(refined), ate_of(scan(cpu)) / 2);
    }
  }
}

TEST_F(FinalPass, CorrectsTheFocalLengthOnlyWhereItIsWrong) {
  for (int number = 0; number < 100; ++number)
    add(scene::ring_hall(), scene::lap_pose(0.004 * number));
  EXPECT_FALSE(scan(cpu).refined_camera);
  for (const float factor : {0.92F, 1.08F}) {
    options.sequence.camera.value().fx = factor * kColorCamera.fx;
    options.sequence.camera.value().fy = factor * kColorCamera.fy;
    options.refine = true;
    const ScanResult refined = scan(cpu);
    EXPECT_NEAR(refined.refined_camera.value().fx, kColorCamera.fx, 0.02 * kColorCamera.fx);
    EXPECT_THAT(refined.warnings, testing::Contains(HasSubstr("fit a focal length of")));
    options.refine = false;
    EXPECT_LT(ate_of(refined), ate_of(scan(cpu)) / 2);
  }
}

TEST_F(FinalPass, KeepsThePipesFramesWhileTheBudgetAllows) {
  add_two_segments();
  const ScanResult stored = scan(cpu);
  const ScanResult piped = scan_through_pipe(cpu);
  EXPECT_TRUE(piped.refined);
  EXPECT_EQ(piped.mesh, stored.mesh);

  options.slam.memory_budget = 4 * stored.map_bytes + 500'000;
  const ScanResult tight = scan_through_pipe(cpu);
  EXPECT_FALSE(tight.map_full);
  EXPECT_EQ(tight.tracked, truth.size());
  EXPECT_THAT(tight.warnings, ElementsAre(HasSubstr("no room for the pipe's frames")));
}

TEST_F(FinalPass, GivesTheSameBitsWithAnyNumberOfThreads) {
  add_two_segments();
  const ScanResult one = scan(Device({.backend = Backend::cpu, .threads = 1}));
  const ScanResult three = scan(Device({.backend = Backend::cpu, .threads = 3}));
  EXPECT_TRUE(one.refined);
  EXPECT_EQ(one.trajectory.back().world_from_camera, three.trajectory.back().world_from_camera);
  EXPECT_EQ(one.mesh, three.mesh);
}

}  // namespace
}  // namespace saccade::test
