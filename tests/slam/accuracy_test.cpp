#include <filesystem>

#include "saccade/sequence.hpp"
#include "saccade/trajectory.hpp"
#include "support/backends.hpp"
#include "support/real_data.hpp"
#include "support/rgbd.hpp"

namespace saccade::test {
namespace {

class Accuracy : public BackendTest {
 protected:
  /// PoCL takes a fifth of a second for a VGA frame.
  [[nodiscard]] bool is_slow() const {
    return GetParam() == Backend::opencl && Device().backend() == Backend::cpu;
  }

  /// Every frame must be tracked, and the result must agree with the CPU's to a millimetre.
  void expect_ate(const char* recording, double limit, const SlamOptions& options = {},
                  bool color = false, std::size_t step = 1) const {
    const auto folder = real_data("rgbd") / recording;
    SACCADE_NEED_DATA(folder);
    // The preset tracks four times the pixels, for three times the iterations.
    const std::size_t frames = !is_slow() ? 300 : options.bounds ? 6 : 30;
    const Sequence sequence =
        open_sequence(folder, {.frames = {.end = frames, .step = step}, .color = color});
    const auto ate_on = [&](const Device& chosen) {
      Slam slam(chosen, sequence.camera(), options);
      Trajectory estimate;
      for (const SequenceFrame& frame : sequence) {
        const SlamResult result = slam.process(frame);
        EXPECT_EQ(result.status, TrackingStatus::tracked) << frame.path;
        estimate.push_back({frame.timestamp, result.world_from_camera});
      }
      EXPECT_LT(slam.volume().memory_used(), 50U << 20U);
      return absolute_trajectory_error(estimate, sequence.ground_truth()).value().rmse;
    };
    const double ate = ate_on(device());
    EXPECT_LE(ate, limit);
    // Over a few frames, a camera that never moved would meet the limit too.
    Trajectory still;
    for (const double time : sequence.timestamps()) still.push_back({time, {}});
    EXPECT_LT(ate, absolute_trajectory_error(still, sequence.ground_truth()).value().rmse / 2);
    if (GetParam() == Backend::cpu) return;
    EXPECT_NEAR(ate, ate_on(Device({.backend = Backend::cpu})), 0.001);
  }
};
SACCADE_TEST_ON_ALL(Accuracy);

// The limits, with colour too, leave a tenth over docs/figures-scans.md, to pin no tuning.
TEST_P(Accuracy, RealFr1Xyz) { expect_ate("rgbd_dataset_freiburg1_xyz", 0.0163); }
TEST_P(Accuracy, RealFr3Teddy) { expect_ate("rgbd_dataset_freiburg3_teddy", 0.0069); }
TEST_P(Accuracy, RealRedKitchen) { expect_ate("redkitchen", 0.0204); }

// The limit is that of SLAMBench's KFusion, with the same settings.
TEST_P(Accuracy, RealFr3TeddyWithKFusionsSettings) {
  SlamOptions options = kfusion_options({{4.8F, 4.8F, 4.8F}, {256, 256, 256}, {0.5F, 0.5F, 0.1F}});
  options.integration_rate = 1;
  expect_ate("rgbd_dataset_freiburg3_teddy", 0.0299, options);
}

TEST_P(Accuracy, RealFr1XyzInColor) { expect_ate("rgbd_dataset_freiburg1_xyz", 0.0118, {}, true); }
TEST_P(Accuracy, RealFr3TeddyInColor) {
  expect_ate("rgbd_dataset_freiburg3_teddy", 0.0066, {}, true);
}
TEST_P(Accuracy, RealRedKitchenInColor) { expect_ate("redkitchen", 0.0204, {}, true); }

TEST_P(Accuracy, RealRecordingsInColorLoseNoneOfEveryFifthFrame) {
  for (const char* recording :
       {"rgbd_dataset_freiburg1_xyz", "rgbd_dataset_freiburg3_teddy", "redkitchen"}) {
    expect_ate(recording, 0.024, {}, true, 5);
  }
}

TEST_P(Accuracy, ThePathAndSurfaceOfTheGeneratedRoomAreWithinThreeMillimetres) {
  const Camera camera = scene::default_camera();
  Slam slam(device(), camera);
  const std::vector<Pose> poses = scan_room(slam, 0, is_slow() ? 20 : 120, camera);
  for (int number = 0; number < std::ssize(poses); ++number) {
    ASSERT_LT(metres_apart(poses[number], true_pose(number)), 0.003) << "frame " << number;
  }
  EXPECT_LT(
      scene::mean_surface_error(scene::furnished_room(), slam.mesh(), scene::hand_held_pose(0)),
      0.003);
}

/// A camera that shakes by about two degrees a frame, at any moment.
Pose shaking_pose(double time) {
  return scene::hand_held_pose(0) * shifted(0.05 * std::sin(0.3 * time), 0, 0) *
         turned(1, 0.1 * std::sin(0.35 * time)) * turned(0, 0.06 * std::sin(0.27 * time));
}

/// What it sees when its rows are read over `share` of the time between frames.
Depth rolling_frame(int number, double share) {
  const scene::Scene room = scene::furnished_room();
  Depth frame(160, 120);
  for (int y = 0; y < 120; ++y) {
    Camera row = kSmallCamera;
    row.height = 1;
    row.cy -= static_cast<float>(y);
    const Pose pose = shaking_pose(number - share * row.cy / 120);
    std::ranges::copy(scene::render_depth(room, row, pose), &frame(0, y));
  }
  return frame;
}

/// The ATE of the poses that `track` gives, once it has had time to learn.
template <class Track>
double error_with_shutter(double share, Track track) {
  Trajectory estimate;
  Trajectory truth;
  for (int number = 0; number < 40; ++number) {
    const Pose pose = track(depth_view(rolling_frame(number, share)));
    if (number < 15) continue;
    estimate.push_back({static_cast<double>(number), pose});
    truth.push_back({static_cast<double>(number), shaking_pose(number)});
  }
  return absolute_trajectory_error(estimate, truth).value().rmse;
}

TEST_P(Accuracy, ARollingShutterIsLearnedEitherWayUpAndAGlobalOneIsLeftAlone) {
  for (const double share : {0.0, 0.9, -0.9}) {
    Slam slam(device(), kSmallCamera, {.voxel_size = kCoarseVoxel});
    const double learned = error_with_shutter(
        share, [&](const DepthView& depth) { return slam.process({depth}).world_from_camera; });

    // A Tracker and a volume on their own do not compensate for a rolling shutter.
    const Device cpu({.backend = Backend::cpu});
    TsdfVolume volume(cpu, {.voxel_size = kCoarseVoxel});
    Tracker tracker(cpu, kSmallCamera);
    Pose pose;
    const double ignored = error_with_shutter(share, [&](const DepthView& depth) {
      pose = tracker.track(depth, volume.raycast(kSmallCamera, pose)).world_from_camera;
      volume.integrate(depth, kSmallCamera, pose);
      return pose;
    });
    EXPECT_LT(learned, share == 0 ? ignored + 0.0002 : ignored / 2) << share;
  }
}

}  // namespace
}  // namespace saccade::test
