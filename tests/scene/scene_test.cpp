#include "scene/scene.hpp"

#include <gtest/gtest.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "scene/render.hpp"
#include "scene/solid.hpp"

namespace saccade::scene {
namespace {

TEST(SignedDistance, IsExactForEachShape) {
  const auto distance = [](Shape shape, const Vec3& point) {
    return signed_distance({{.shape = shape, .half_size = {1, 2, 1}}}, point);
  };
  EXPECT_FLOAT_EQ(distance(Shape::box, {4, 6, 0}), 5);
  EXPECT_FLOAT_EQ(distance(Shape::box, {0, 1.75, 0}), -0.25);
  EXPECT_FLOAT_EQ(distance(Shape::hollow_box, {0, 1.75, 0}), 0.25);
  EXPECT_FLOAT_EQ(distance(Shape::sphere, {0, 3, 4}), 4);
  EXPECT_FLOAT_EQ(distance(Shape::cylinder, {3, 5, 4}), 5);
  EXPECT_FLOAT_EQ(distance(Shape::cylinder, {0, 0, 0.25}), -0.75);
}

TEST(MeanSurfaceError, CountsBothSidesAfterTheGivenAlignment) {
  const Mesh mesh{.vertices = {{0, 0, 0.01}, {1, 0, -0.03}}};
  EXPECT_NEAR(mean_surface_error(bare_wall(), mesh, {.translation = {0, 0, kWallDistance}}), 0.02,
              1e-6);
  EXPECT_TRUE(std::isnan(mean_surface_error(bare_wall(), {}, {})));
}

TEST(HandHeldPath, MovesAboutACentimetreAndHalfADegreeAndKeepsClearOfTheFurniture) {
  constexpr int kFrames = 5000;
  const Scene room = furnished_room();
  double total_metres = 0;
  double total_degrees = 0;
  for (int frame = 0; frame < kFrames; ++frame) {
    const Pose step = inverse(hand_held_pose(frame)) * hand_held_pose(frame + 1);
    const double metres = length(step * Vec3{});
    const double trace = step.rotation[0] + step.rotation[4] + step.rotation[8];
    const double degrees = std::acos((trace - 1) / 2) * 180 / std::numbers::pi;
    ASSERT_LT(metres, 0.015);
    ASSERT_LT(degrees, 0.8);
    ASSERT_GT(signed_distance(room, hand_held_pose(frame) * Vec3{}), 0.6);
    total_metres += metres;
    total_degrees += degrees;
  }
  EXPECT_NEAR(total_metres / kFrames, 0.01, 0.001);
  EXPECT_NEAR(total_degrees / kFrames, 0.5, 0.05);
}

/// The least eigenvalue of point-to-plane ICP's normal matrix, for each pixel: 0 if the view can
/// slide, and at most 1/3.
double weakest_constraint(const Scene& scene, const Pose& world_from_camera) {
  const Camera camera = default_camera(40, 30);
  const auto depth = render_depth(scene, camera, world_from_camera);
  Eigen::Matrix<double, 6, 6> sum = Eigen::Matrix<double, 6, 6>::Zero();
  for (int y = 0; y < camera.height; ++y) {
    for (int x = 0; x < camera.width; ++x) {
      const Vec3 ray{(x - camera.cx) / camera.fx, (y - camera.cy) / camera.fy, 1};
      const Vec3 point = ray * (depth(x, y) / kDepthUnitsPerMetre);
      const auto distance = [&](const Vec3& offset) {
        return signed_distance(scene, world_from_camera * (point + offset));
      };
      const Vec3 normal =
          normalized(Vec3{distance({1e-3, 0, 0}), distance({0, 1e-3, 0}), distance({0, 0, 1e-3})} -
                     Vec3{1, 1, 1} * distance({}));
      const Vec3 moment = cross(point, normal);
      const Eigen::Vector<double, 6> row{normal.x, normal.y, normal.z,
                                         moment.x, moment.y, moment.z};
      sum += row * row.transpose();
    }
  }
  return sum.selfadjointView<Eigen::Lower>().eigenvalues().minCoeff() / depth.size();
}

TEST(FurnishedRoom, EveryViewConstrainsAllSixMotionsAndAWallDoesNot) {
  const Scene room = furnished_room();
  for (int frame = 0; frame < 4000; frame += 23) {
    EXPECT_GT(weakest_constraint(room, hand_held_pose(frame)), 0.004) << frame;
  }
  EXPECT_LT(weakest_constraint(bare_wall(), {}), 1e-6);
}

TEST(FurnishedRoom, MostDepthIsInAKinectsBestRange) {
  const Scene room = furnished_room();
  for (int frame = 0; frame < 4000; frame += 23) {
    const auto depth = render_depth(room, default_camera(40, 30), hand_held_pose(frame));
    const auto in_range = std::ranges::count_if(depth, [](int units) {
      return units >= 0.8 * kDepthUnitsPerMetre && units <= 3 * kDepthUnitsPerMetre;
    });
    EXPECT_GT(in_range, 0.75 * depth.size()) << frame;
  }
}

}  // namespace
}  // namespace saccade::scene
