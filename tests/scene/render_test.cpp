#include "scene/render.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "scene/solid.hpp"

namespace saccade::scene {
namespace {

/// Depth by stepping along the ray through the distance field, which shares no code with the
/// renderer's intersections.
float traced_depth(const Scene& scene, const Pose& world_from_camera, const Vec3& ray) {
  float depth = 0;
  float distance = 1;
  while (distance > 1e-5F) {
    distance = signed_distance(scene, world_from_camera * (ray * depth));
    depth += distance / length(ray);
  }
  return depth;
}

TEST(RenderDepth, AgreesWithTheDistanceFieldForAnyCamera) {
  const Scene room = furnished_room();
  for (const Camera& camera : {default_camera(37, 23), Camera{20, -25, 11, 17.5, 32, 24}}) {
    for (int frame = 0; frame < 800; frame += 100) {
      const Pose pose = hand_held_pose(frame);
      const auto depth = render_depth(room, camera, pose);
      int wrong = 0;
      for (int y = 0; y < camera.height; ++y) {
        for (int x = 0; x < camera.width; ++x) {
          const Vec3 ray{(x - camera.cx) / camera.fx, (y - camera.cy) / camera.fy, 1};
          const float error = depth(x, y) / kDepthUnitsPerMetre - traced_depth(room, pose, ray);
          wrong += static_cast<int>(std::abs(error) > 3e-4F);
        }
      }
      // The stepping stops early on a ray that grazes a surface.
      EXPECT_LE(wrong, 3) << frame;
    }
  }
}

TEST(RenderDepth, IsConstantOnAWallAheadAndZeroWithNothingInView) {
  const Camera camera = default_camera(9, 7);
  EXPECT_EQ(render_depth(bare_wall(), camera, {}), Image<std::uint16_t>(9, 7, 7500));
  const Pose facing_away{.rotation = {-1, 0, 0, 0, 1, 0, 0, 0, -1}};
  EXPECT_EQ(render_depth(bare_wall(), camera, facing_away), Image<std::uint16_t>(9, 7));
  EXPECT_EQ(render_kinect_depth(bare_wall(), camera, facing_away, 0), Image<std::uint16_t>(9, 7));
}

TEST(RenderKinectDepth, HasTheStatedNoise) {
  for (const double z : {0.8, 1.5, 3.0}) {
    const auto depth = render_kinect_depth(bare_wall(), default_camera(320, 240),
                                           {.translation = {0, 0, kWallDistance - z}}, 1);
    double sum = 0;
    double squares = 0;
    for (const double units : depth) {
      const double error = units / kDepthUnitsPerMetre - z;
      sum += error;
      squares += error * error;
    }
    const double sigma = 0.0012 + 0.0019 * (z - 0.4) * (z - 0.4);
    EXPECT_NEAR(sum / depth.size(), 0, 0.02 * sigma);
    EXPECT_NEAR(std::sqrt(squares / depth.size()), sigma, 0.02 * sigma);
  }
}

TEST(RenderKinectDepth, ASeedRepeatsAndSeedsDiffer) {
  const auto render = [](int seed) {
    return render_kinect_depth(furnished_room(), default_camera(64, 48), {}, seed);
  };
  EXPECT_EQ(render(1), render(1));
  EXPECT_NE(render(1), render(2));
}

TEST(RenderKinectDepth, HasHolesOnBothSidesOfAnEdgeAndNowhereElse) {
  Scene scene = bare_wall();
  scene.push_back({.half_size = {1, 5, 0.01}, .solid_from_world = {.translation = {1, 0, -1}}});
  const auto depth = render_kinect_depth(scene, default_camera(64, 48), {}, 0);
  for (int x = 0; x < depth.width(); ++x) {
    EXPECT_EQ(depth(x, 20) == 0, x == 31 || x == 32) << x;
  }
}

TEST(RenderColor, IsTexturedAndMovesWithTheSurface) {
  const Camera camera = default_camera(160, 120);
  constexpr int kShift = 7;
  const auto before = render_color(bare_wall(), camera, {});
  const auto after = render_color(bare_wall(), camera,
                                  {.translation = {kShift * kWallDistance / camera.fx, 0, 0}});
  int changed = 0;
  int steps = 0;
  for (int y = 0; y < camera.height; ++y) {
    for (int x = kShift; x < camera.width; ++x) {
      changed += static_cast<int>(std::abs(before(x, y).g - after(x - kShift, y).g) > 1);
      steps += static_cast<int>(std::abs(before(x, y).g - before(x - 1, y).g) > 10);
    }
  }
  EXPECT_LT(changed, 0.001 * before.size());
  EXPECT_GT(steps, 0.1 * before.size());
}

}  // namespace
}  // namespace saccade::scene
