// Relocalisation, the keyframe policy and loop closure.

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "saccade/trajectory.hpp"
#include "slam/backend/place_recognition.hpp"
#include "support/backends.hpp"
#include "support/color.hpp"

namespace saccade::test {
namespace {

using testing::HasSubstr;

using Recovery = BackendTest;
SACCADE_TEST_ON_ALL(Recovery);

constexpr SlamOptions kCoarse{.voxel_size = 0.03F};

void expect_found(Slam& slam, int number) {
  const SlamResult result = slam.process(Rgbd(number).frame());
  EXPECT_TRUE(result.relocalized) << number;
  EXPECT_LT(metres_apart(result.world_from_camera, true_pose(number)), 0.02) << number;
  const SlamResult next = slam.process(Rgbd(number + 1).frame());
  EXPECT_EQ(next.status, TrackingStatus::tracked) << number;
  EXPECT_FALSE(next.relocalized) << number;
}

TEST_P(Recovery, AfterAJumpOrBlankFramesButNotInAnotherRoom) {
  Slam slam(device(), kColorCamera, kCoarse);
  scan_room_in_color(slam, 200, 5);
  expect_found(slam, 22);

  Rgbd blank(0);
  blank.depth = {200, 150};
  for (int number = 0; number < 30; ++number) slam.process(blank.frame());
  expect_found(slam, 143);

  slam.process(blank.frame());
  const Mesh before = slam.mesh();
  for (int place = 0; place < 6; ++place) {
    const Rgbd elsewhere(scene::ring_hall(), kColorCamera, scene::lap_pose(place / 6.0), place);
    const SlamResult result = slam.process(elsewhere.frame());
    EXPECT_EQ(result.status, TrackingStatus::lost) << place;
    EXPECT_FALSE(result.fused);
  }
  EXPECT_TRUE(slam.mesh() == before);
  expect_found(slam, 61);
}

TEST_P(Recovery, AJumpAlongAWallIsSeenInTheColorAlone) {
  Slam slam(device(), kColorCamera, kCoarse);
  const auto process_at = [&](double x) {
    return slam.process(Rgbd(scene::bare_wall(), kColorCamera, shifted(x, 0, 0), 0).frame());
  };
  for (int step = 0; step <= 20; ++step) process_at(0.03 * step);
  const SlamResult result = process_at(0.05);
  EXPECT_TRUE(result.relocalized);
  EXPECT_LT(metres_apart(result.world_from_camera, shifted(0.05, 0, 0)), 0.005);
}

TEST_P(Recovery, GoingOverTheSameGroundAddsNoKeyframes) {
  std::vector<Rgbd> path;
  for (int number = 0; number <= 72; number += 6) path.emplace_back(number, kSmallCamera);
  Slam slam(device(), kSmallCamera, kCoarse);
  std::vector<int> newest_keyframes;
  for (int lap = 0; lap < 4; ++lap) {
    int newest = 0;
    for (const Rgbd& frame : path) newest = std::max(newest, slam.process(frame.frame()).keyframe);
    newest_keyframes.push_back(newest);
    std::ranges::reverse(path);
  }
  EXPECT_GE(newest_keyframes.front(), 2);
  EXPECT_EQ(std::ranges::max(newest_keyframes), newest_keyframes.front());
}

TEST_P(Recovery, ACameraThatWandersInOnePlaceStopsAddingKeyframes) {
  Slam slam(device(), kSmallCamera, kCoarse);
  std::mt19937 random(1);
  std::uniform_real_distribution<double> offset(-0.25, 0.25);
  int newest = 0;
  for (int number = 0; number < 100; ++number) {
    Pose pose = scene::hand_held_pose(0);
    for (int axis = 0; axis < 3; ++axis) {
      pose.translation.at(axis) += offset(random);
      pose = pose * turned(axis, offset(random));
    }
    const Rgbd view(scene::furnished_room(), kSmallCamera, pose, number);
    Frame frame = view.frame();
    frame.prior = pose;
    newest = std::max(newest, slam.process(frame).keyframe);
  }
  // By their spacing alone these views would make over 40.
  EXPECT_GE(newest, 11);
  EXPECT_LT(newest, 20);
}

TEST_P(Recovery, WithoutColorAJumpIsFoundOrLostButNeverMistaken) {
  int found = 0;
  for (const int jump : {15, 30, 45, 60, 90, 200, 400}) {
    Slam slam(device(), kSmallCamera, kCoarse);
    scan_room(slam, 0, 3);
    const SlamResult result = slam.process({depth_view(room_frame(jump))});
    if (result.status == TrackingStatus::lost) {
      EXPECT_EQ(result.confidence, 0);
      continue;
    }
    ++found;
    EXPECT_LT(metres_apart(result.world_from_camera, true_pose(jump)), 0.02) << jump;
    EXPECT_GT(result.confidence, 0.3) << jump;
  }
  EXPECT_GE(found, 3);
}

TEST_P(Recovery, LoopClosureSaysWhyItIsOff) {
  Slam slam(device(), kColorCamera, kCoarse);
  for (int number = 0; number < 60; number += 6) slam.process({depth_view(Rgbd(number).depth)});
  EXPECT_EQ(slam.loop_closure(), "there is no colour");
  slam.process(Rgbd(60).frame());
  EXPECT_EQ(slam.loop_closure(), "on");
  slam.process({.depth = depth_view(Rgbd(61).depth), .prior = true_pose(61)});
  EXPECT_THAT(slam.loop_closure(), HasSubstr("priors"));

  // The budget has room for one keyframe.
  Slam small(device(), kColorCamera, {.voxel_size = 0.1F, .memory_budget = 250'000});
  for (int number = 0; number < 60; number += 3) small.process(Rgbd(number).frame());
  EXPECT_THAT(small.loop_closure(), HasSubstr("budget"));
}

TEST_P(Recovery, ALostFrameLeavesAMapWithoutColorAsItWas) {
  Slam slam(device(), kColorCamera, kCoarse);
  scan_room(slam, 0, 3, kColorCamera);
  const std::size_t bytes = slam.volume().memory_used();
  const Rgbd elsewhere(scene::ring_hall(), kColorCamera, scene::lap_pose(0), 0);
  EXPECT_EQ(slam.process(elsewhere.frame()).status, TrackingStatus::lost);
  EXPECT_EQ(slam.volume().memory_used(), bytes);
  EXPECT_TRUE(slam.mesh().colors.empty());
}

TEST_P(Recovery, APlaceIsRecognizedAmongThousandsOfKeyframes) {
  detail::PlaceRecognizer places(device());
  std::mt19937 random(1);
  std::uniform_real_distribution<float> metres(1, 3);
  std::vector<detail::Keyframe> keyframes(7100);
  for (detail::Keyframe& keyframe : keyframes) keyframe.landmarks.descriptors.resize(600);
  detail::Landmarks& known = keyframes[7003].landmarks;
  known.points.resize(600);
  for (Vec3& point : known.points) point = {metres(random), metres(random), metres(random)};
  for (auto& descriptor : known.descriptors) std::ranges::generate(descriptor, std::ref(random));
  const detail::Landmarks seen{{known.points.begin(), known.points.begin() + 30},
                               {known.descriptors.begin(), known.descriptors.begin() + 30}};
  std::vector<int> candidates(keyframes.size());
  std::iota(candidates.begin(), candidates.end(), 0);
  // A second of lost frames searches them all.
  std::vector<detail::Place> found;
  for (int frame = 0; frame < 30 && found.empty(); ++frame) {
    found = places.find(seen, keyframes, candidates);
  }
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].keyframe, 7003);
}

/// A little over a lap of the hall, with a systematic depth error that makes tracking drift.
class Lap {
 public:
  static constexpr int kFrames = 260;

  Lap() {
    for (int number = 0; number < kFrames; ++number) {
      const Pose pose = scene::lap_pose(1.08 * number / kFrames);
      scene::bend_depth(frames_.emplace_back(scene::ring_hall(), kColorCamera, pose, number).depth,
                        kColorCamera);
      truth_.push_back({static_cast<double>(number), pose});
    }
  }

  struct Outcome {
    int closures = 0;
    double ate = 0;
    /// The larger of the first and last frames' gaps from the map, as raycast from their poses.
    double gap = 0;
  };

  [[nodiscard]] Outcome scan(const Device& device, bool close_loops) const {
    Slam slam(device, kColorCamera, {.voxel_size = 0.04F, .close_loops = close_loops});
    Outcome outcome;
    std::vector<SlamResult> results;
    for (const Rgbd& frame : frames_) {
      results.push_back(slam.process(frame.frame()));
      outcome.closures += results.back().closed_loop ? 1 : 0;
    }
    outcome.closures += slam.finish() ? 1 : 0;
    Trajectory path;
    for (const SlamResult& result : results) {
      path.push_back({static_cast<double>(path.size()), slam.corrected_pose(result)});
    }
    outcome.ate = absolute_trajectory_error(path, truth_).value().rmse;
    for (const int number : {0, kFrames - 1}) {
      const Image<float> map =
          slam.volume().raycast(kColorCamera, path[number].world_from_camera).depth();
      outcome.gap = std::max(outcome.gap, gap_between(map, frames_[number].depth));
    }
    return outcome;
  }

 private:
  /// The 90th percentile of the difference in depth, in metres.
  static double gap_between(const Image<float>& map, const Depth& frame) {
    std::vector<float> gaps;
    for (std::size_t pixel = 0; pixel < map.size(); ++pixel) {
      const float reading = static_cast<float>(frame.data()[pixel]) / scene::kDepthUnitsPerMetre;
      if (reading > 0 && reading < 3) gaps.push_back(std::abs(map.data()[pixel] - reading));
    }
    std::ranges::sort(gaps);
    return gaps.at(gaps.size() * 9 / 10);
  }

  std::vector<Rgbd> frames_;
  Trajectory truth_;
};

TEST_P(Recovery, ClosingALoopOfTwentyMetresCutsTheErrorToAThirdAndLeavesOneWall) {
  const Lap lap;
  const Lap::Outcome open = lap.scan(Device({.backend = Backend::cpu}), false);
  const Lap::Outcome closed = lap.scan(device(), true);
  EXPECT_EQ(open.closures, 0);
  EXPECT_GE(closed.closures, 1);
  EXPECT_LT(closed.ate, open.ate / 3);
  EXPECT_GT(open.gap, 0.1);
  EXPECT_LT(closed.gap, 0.05);
}

}  // namespace
}  // namespace saccade::test
