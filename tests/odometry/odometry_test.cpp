#include "saccade/odometry.hpp"

#include <gmock/gmock.h>
#include <malloc.h>

#include <cmath>

#include "core/rigid.hpp"
#include "scene/planted_views.hpp"
#include "scene/stereo.hpp"
#include "support/backends.hpp"

namespace saccade::test {
namespace {

using scene::StereoImages;

const StereoRig kCar = scene::car_rig(620);

StereoImages street_at(int frame, const StereoRig& rig = kCar) {
  return scene::render_stereo(scene::street(frame), rig, scene::drive_pose(frame), frame);
}

OdometryResult process(StereoOdometry& odometry, const StereoImages& images) {
  return odometry.process(images.left.view(), images.right.view());
}

double distance_between(const Pose& a, const Pose& b) {
  const auto [x, y, z] = (inverse(a) * b).translation;
  return std::hypot(x, y, z);
}

Pose true_step(int from, int to) {
  return inverse(scene::drive_pose(from)) * scene::drive_pose(to);
}

using Odometry = BackendTest;
SACCADE_TEST_ON_ALL(Odometry);

// A lorry overtakes in these frames, and a van stays ahead.
TEST_P(Odometry, KeepsToTheStreetAmongTrafficAndKnowsItsError) {
  constexpr int kFirst = 110;
  constexpr int kFrames = 30;
  StereoOdometry odometry(device(), kCar);
  OdometryResult last = process(odometry, street_at(kFirst));
  EXPECT_TRUE(last && last.is_keyframe && last.world_from_camera == Pose{});
  double squared_sigmas = 0;
  for (int frame = kFirst + 1; frame <= kFirst + kFrames; ++frame) {
    const OdometryResult result = process(odometry, street_at(frame));
    ASSERT_TRUE(result) << to_string(result.reason);
    const Pose error = inverse(true_step(frame - 1, frame)) * inverse(last.world_from_camera) *
                       result.world_from_camera;
    const detail::Quaternion turn = detail::to_quaternion(error.rotation);
    for (int axis = 0; axis < 3; ++axis) {
      squared_sigmas += std::pow(error.translation[axis], 2) / result.covariance[7 * axis] +
                        std::pow(2 * turn[axis], 2) / result.covariance[7 * (axis + 3)];
    }
    last = result;
  }
  const Pose truth = true_step(kFirst, kFirst + kFrames);
  EXPECT_LT(distance_between(last.world_from_camera, truth), 0.01 * distance_between({}, truth));
  EXPECT_LT(scene::rotation_error(last.world_from_camera, truth), 0.2);
  EXPECT_THAT(std::sqrt(squared_sigmas / (6 * kFrames)),
              testing::AllOf(testing::Gt(0.4), testing::Lt(2)));
}

TEST(StereoOdometry, GivesTheRealLeftCamerasPosesForARigThatIsNotRectified) {
  StereoRig rig = kCar;
  rig.right.cy += 5;
  rig.right_from_left = {detail::to_rotation({0.01, 0.01, -0.01, 1}), {-0.53, 0.03, 0.05}};
  StereoOdometry odometry(Device({.backend = Backend::cpu}), rig);
  OdometryResult result;
  for (int frame = 0; frame <= 10; ++frame) result = process(odometry, street_at(frame, rig));
  EXPECT_LT(distance_between(result.world_from_camera, true_step(0, 10)), 0.12);
}

TEST(StereoOdometry, FindsAndAllowsForCamerasThatHaveTurned) {
  StereoRig real = kCar;
  real.right_from_left.rotation = detail::to_rotation({0, 0.5 * 0.6 / kCar.left.fx, 0, 1});
  StereoOdometry odometry(Device({.backend = Backend::cpu}), kCar);
  Pose settled;
  OdometryResult result;
  for (int frame = 0; frame <= 30; ++frame) {
    result = process(odometry, street_at(frame, real));
    if (frame == 15) settled = result.world_from_camera;
  }
  EXPECT_NEAR(result.disparity_bias, 0.6, 0.15);
  // Unmended, the bias would make these 15 m a metre too long.
  EXPECT_LT(distance_between(inverse(settled) * result.world_from_camera, true_step(15, 30)), 0.25);
}

TEST_P(Odometry, BridgesAFewBlankFramesAndStartsASegmentAfterMany) {
  const StereoImages blank{{620, 187, 90}, {620, 187, 90}};
  StereoOdometry odometry(device(), kCar);
  EXPECT_EQ(process(odometry, blank).reason, OdometryReason::too_few_corners);
  for (int frame = 0; frame < 4; ++frame) ASSERT_TRUE(process(odometry, street_at(frame)));
  const OdometryResult lost = process(odometry, blank);
  EXPECT_EQ(lost.reason, OdometryReason::too_few_tracks);
  EXPECT_LT(distance_between(lost.world_from_camera, true_step(0, 3)), 0.1);
  const OdometryResult bridged = process(odometry, street_at(5));
  ASSERT_TRUE(bridged);
  EXPECT_EQ(bridged.segment, 0);
  EXPECT_LT(distance_between(bridged.world_from_camera, true_step(0, 5)), 0.1);

  for (int frame = 0; frame < 8; ++frame) EXPECT_FALSE(process(odometry, blank));
  const OdometryResult again = process(odometry, street_at(300));
  ASSERT_TRUE(again);
  EXPECT_EQ(again.segment, 1);
  EXPECT_EQ(again.world_from_camera, Pose{});
  odometry.reset();
  EXPECT_EQ(process(odometry, street_at(0)).segment, 0);
}

TEST_P(Odometry, GivesNoPoseForSwappedImagesOrAJumpToElsewhere) {
  StereoOdometry odometry(device(), kCar);
  const StereoImages images = street_at(0);
  EXPECT_EQ(process(odometry, {images.right, images.left}).reason,
            OdometryReason::mismatched_images);
  ASSERT_TRUE(process(odometry, images));
  EXPECT_FALSE(process(odometry, street_at(400)));
}

TEST(StereoOdometry, HoldsNoMoreMemoryAfterManyKeyframes) {
  std::vector<StereoImages> frames(12);
  for (int frame = 0; frame < 12; ++frame) frames[frame] = street_at(frame);
  StereoOdometry odometry(Device({.backend = Backend::cpu, .threads = 1}), kCar);
  const auto shuttle = [&](int times) {
    int keyframes = 0;
    for (int step = 0; step < 22 * times; ++step)
      keyframes += process(odometry, frames[11 - std::abs(step % 22 - 11)]).is_keyframe ? 1 : 0;
    EXPECT_GT(keyframes, 2 * times);
    return static_cast<double>(mallinfo2().uordblks);
  };
  const double before = shuttle(4);
  EXPECT_LT(shuttle(16) - before, 200e3);
}

TEST(StereoOdometry, RefusesBadInput) {
  const Device cpu({.backend = Backend::cpu});
  EXPECT_THROW(StereoOdometry(cpu, kCar, {.max_points = 10}), InvalidArgument);
  EXPECT_THROW(StereoOdometry(cpu, scene::rig_of(kCar.left, 540)), InvalidArgument);
  StereoOdometry odometry(cpu, kCar);
  EXPECT_THROW(process(odometry, {{64, 48}, {64, 48}}), InvalidArgument);
  StereoOdometry tiny(cpu, scene::rig_of(scene::default_camera(2, 2), 0.1));
  EXPECT_FALSE(process(tiny, {{2, 2}, {2, 2}}));
}

}  // namespace
}  // namespace saccade::test
