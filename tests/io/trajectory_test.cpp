// tests/cli/test_ate.py compares the same error with evo's.
#include "saccade/trajectory.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "core/rigid.hpp"

namespace saccade {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

/// For each query, the timestamp of the pose that it is given, or -1.
std::vector<double> partners(const std::vector<double>& poses, const std::vector<double>& queries) {
  Trajectory trajectory;
  for (const double time : poses) {
    trajectory.push_back({time, {.translation = {time, 0, 0}}});
  }
  std::vector<double> times;
  for (const std::optional<Pose>& pose : poses_at(trajectory, queries)) {
    times.push_back(pose ? pose->translation[0] : -1);
  }
  return times;
}

Trajectory through(const std::vector<detail::Position>& positions) {
  Trajectory trajectory;
  for (const detail::Position& position : positions) {
    trajectory.push_back({static_cast<double>(trajectory.size()), {.translation = position}});
  }
  return trajectory;
}

double rmse(const Trajectory& estimate, const Trajectory& truth) {
  return absolute_trajectory_error(estimate, truth).value_or(TrajectoryError{.rmse = -1}).rmse;
}

TEST(PosesAt, PairsAreStrictlyUnderTwentyMilliseconds) {
  EXPECT_THAT(partners({0}, {0.02}), ElementsAre(-1));
  EXPECT_THAT(partners({0}, {-0.02}), ElementsAre(-1));
  EXPECT_THAT(partners({0}, {0.0199}), ElementsAre(0));
}

TEST(PosesAt, TheClosestPairGoesFirstAndEachPoseIsUsedOnce) {
  EXPECT_THAT(partners({1.010, 0.985}, {1.000, 1.012, 1.013}), ElementsAre(0.985, 1.010, -1));
}

TEST(AbsoluteTrajectoryError, ARigidMotionCostsNothingAndIsFound) {
  const Pose motion{.rotation = detail::to_rotation({1, 2, 3, 4}), .translation = {5, 6, 7}};
  const Trajectory estimate = through({{0, 0, 0}, {1, 0, 0}, {1, 2, 0}, {1, 2, 3}});
  Trajectory truth = estimate;
  for (StampedPose& pose : truth) {
    pose.world_from_camera = motion * pose.world_from_camera;
  }
  const TrajectoryError error =
      absolute_trajectory_error(estimate, truth).value_or(TrajectoryError{});
  EXPECT_EQ(error.pairs, 4);
  EXPECT_LT(error.rmse, 1e-12);
  EXPECT_THAT(error.truth_from_estimate.rotation, Pointwise(DoubleNear(1e-12), motion.rotation));
  EXPECT_THAT(error.truth_from_estimate.translation,
              Pointwise(DoubleNear(1e-12), motion.translation));
}

TEST(AbsoluteTrajectoryError, NeitherAScaleNorAMirrorIsFitted) {
  EXPECT_NEAR(rmse(through({{-1, 0, 0}, {1, 0, 0}}), through({{0, -3, 0}, {0, 3, 0}})), 2, 1e-12);
  // The best turn leaves the two points on the shortest axis swapped, each 2 from its partner.
  EXPECT_NEAR(rmse(through({{3, 0, 0}, {-3, 0, 0}, {0, 2, 0}, {0, -2, 0}, {0, 0, 1}, {0, 0, -1}}),
                   through({{3, 0, 0}, {-3, 0, 0}, {0, 2, 0}, {0, -2, 0}, {0, 0, -1}, {0, 0, 1}})),
              std::sqrt(8.0 / 6), 1e-12);
}

TEST(AbsoluteTrajectoryError, LostPosesAreLeftOutAndOnePairIsNoAnswer) {
  constexpr double kLost = -std::numeric_limits<double>::infinity();
  const Trajectory line = through({{0, 0, 0}, {1, 0, 0}, {2, 0, 0}});
  const Trajectory gapped = through({{0, 0, 0}, {kLost, kLost, kLost}, {2, 0, 0}});
  EXPECT_NEAR(rmse(line, gapped), 0, 1e-12);
  EXPECT_NEAR(rmse(gapped, line), 0, 1e-12);
  EXPECT_FALSE(absolute_trajectory_error(line, through({{0, 0, 0}})).has_value());
}

}  // namespace
}  // namespace saccade
