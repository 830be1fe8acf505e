// tests/cli/commands/test_ate.py compares the same error with evo's.
#include "saccade/trajectory.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "core/association.hpp"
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

TEST(Association, EqualsTakingEveryNearPairClosestFirst) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<double> queries(random() % 20);
    std::vector<double> others(random() % 20);
    const auto draw = [&] { return static_cast<double>(random() % 24) / 256; };  // With ties.
    std::ranges::generate(queries, draw);
    std::ranges::generate(others, draw);
    std::vector<std::tuple<double, double, std::size_t, double, std::size_t>> pairs;
    for (std::size_t q = 0; q < queries.size(); ++q) {
      for (std::size_t o = 0; o < others.size(); ++o) {
        pairs.emplace_back(std::abs(queries[q] - others[o]), queries[q], q, others[o], o);
      }
    }
    std::ranges::sort(pairs);
    std::vector<std::optional<std::size_t>> expected(queries.size());
    for (const auto& [difference, query_time, q, other_time, o] : pairs) {
      if (difference < 0.02 && !expected[q] &&
          std::ranges::count(expected, std::optional(o)) == 0) {
        expected[q] = o;
      }
    }
    ASSERT_EQ(detail::associate(queries, others), expected) << round;
  }
}

TEST(Association, TimestampsThatASpreadsheetMadeAlikeArePairedInOrder) {
  const std::vector<double> times(100'000, 1.30503e9);
  EXPECT_EQ(detail::associate(times, times).back(), times.size() - 1);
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
