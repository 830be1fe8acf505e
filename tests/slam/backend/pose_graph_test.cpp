// The pose graph and the fit of 3D points, on planted truths.
#include "slam/backend/pose_graph.hpp"

#include <gtest/gtest.h>

#include <numbers>
#include <random>

#include "slam/backend/point_ransac.hpp"
#include "support/rgbd.hpp"

namespace saccade::test {
namespace {

using detail::PoseEdge;
using detail::retract;

TEST(PoseGraph, AnEdgesJacobiansEqualCentralDifferences) {
  const PoseEdge edge{0, 1, retract({}, {0.3, -0.2, 0.5, 0.1, 0.4, -0.2})};
  const Pose first = retract({}, {1, 2, -1, 0.7, -0.3, 0.2});
  const Pose second = retract(first, {0.5, -0.4, 0.1, -0.2, 0.9, 0.3});
  const detail::EdgeResidual residual = edge_residual(edge, first, second);
  constexpr double kStep = 1e-6;
  for (int column = 0; column < 6; ++column) {
    std::array<double, 6> ahead{};
    std::array<double, 6> back{};
    ahead[column] = kStep;
    back[column] = -kStep;
    for (int row = 0; row < 6; ++row) {
      const auto error = [&](const Pose& a, const Pose& b) {
        return edge_residual(edge, a, b).error[row];
      };
      EXPECT_NEAR(residual.d_error_d_first[6 * row + column],
                  (error(retract(first, ahead), second) - error(retract(first, back), second)) /
                      (2 * kStep),
                  1e-6);
      EXPECT_NEAR(residual.d_error_d_second[6 * row + column],
                  (error(first, retract(second, ahead)) - error(first, retract(second, back))) /
                      (2 * kStep),
                  1e-6);
    }
  }
}

TEST(PoseGraph, ALoopTakesASteadyDriftOutOfACircle) {
  constexpr int kPoses = 40;
  const Pose step = shifted(0, 0, 0.5) * turned(1, 2 * std::numbers::pi / kPoses);
  std::vector<Pose> truth(1);
  std::vector<Pose> drifted(1);
  std::vector<PoseEdge> edges;
  for (int index = 1; index < kPoses; ++index) {
    edges.push_back({index - 1, index, step * turned(1, 0.01)});
    truth.push_back(truth.back() * step);
    drifted.push_back(drifted.back() * edges.back().first_from_second);
  }
  edges.push_back({0, kPoses - 1, truth.back(), 1000});
  const std::vector<Pose> optimized = optimize_pose_graph(drifted, edges, 2);
  EXPECT_GT(metres_apart(drifted.back(), truth.back()), 1);
  EXPECT_EQ(optimized.front(), Pose{});
  for (int index = 0; index < kPoses; ++index) {
    EXPECT_LT(metres_apart(optimized[index], truth[index]), 0.01) << index;
  }
}

TEST(PointRansac, FindsOneTrueMatchInFourAndNothingAmongNone) {
  std::minstd_rand random;
  const auto anywhere = [&] {
    std::uniform_real_distribution<float> metres(-1, 1);
    return Vec3{metres(random), metres(random), 2 + metres(random)};
  };
  std::vector<detail::PointMatch> matches(200);
  for (detail::PointMatch& match : matches) match = {anywhere(), anywhere()};
  EXPECT_LT(ransac_rigid(matches).inliers.size(), 6);
  EXPECT_TRUE(ransac_rigid(std::span(matches).first(2)).inliers.empty());

  const Pose truth = retract({}, {0.3, 0.1, -0.2, 0.1, -0.3, 0.2});
  for (std::size_t index = 0; index < matches.size(); index += 4) {
    matches[index].in_first = truth * matches[index].in_second;
  }
  const detail::Consensus fit = ransac_rigid(matches);
  EXPECT_EQ(fit.inliers.size(), 50);
  EXPECT_LT(metres_apart(fit.first_from_second, truth), 1e-5);
}

}  // namespace
}  // namespace saccade::test
