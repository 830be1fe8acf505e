#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/vec3.hpp"
#include "draw/viewpoint.hpp"
#include "saccade/draw.hpp"

namespace saccade::detail {
namespace {

using namespace vec3;

/// Adds a grid of triangles over a parallelogram that faces along across x along.
void add_panel(Mesh& mesh, const Vec3& corner, const Vec3& across, const Vec3& along) {
  constexpr std::uint32_t kSide = 30;
  const auto first = static_cast<std::uint32_t>(mesh.vertices.size());
  for (std::uint32_t row = 0; row < kSide; ++row) {
    for (std::uint32_t column = 0; column < kSide; ++column) {
      mesh.vertices.push_back(corner + (across * column + along * row) * (1.0F / (kSide - 1)));
      mesh.normals.push_back(normalized(cross(across, along)));
      if (const std::uint32_t i = first + row * kSide + column; row > 0 && column > 0) {
        mesh.triangles.push_back({i - kSide - 1, i - kSide, i});
        mesh.triangles.push_back({i - kSide - 1, i, i - 1});
      }
    }
  }
}

Mesh wall_ahead() {
  Mesh mesh;
  add_panel(mesh, {-1, -1, 2}, {0, 2, 0}, {2, 0, 0});
  return mesh;
}

/// The share of the pixels that differ from the top left one.
double drawn_share(const Image<Rgb>& picture) {
  return 1 - static_cast<double>(std::ranges::count(picture, picture(0, 0))) / picture.size();
}

TEST(Preview, OfNothingIsBlankAndOfOnePoseShowsTheCamera) {
  EXPECT_EQ(drawn_share(draw_mesh({}, {})), 0);
  EXPECT_GT(drawn_share(draw_mesh({}, {StampedPose{}})), 0);
}

TEST(Preview, FillsThePictureWithAWallThatHasNoCracks) {
  const Image<Rgb> picture = draw_mesh(wall_ahead(), {});
  EXPECT_GT(drawn_share(picture), 0.4);
  const Rgb middle = picture(picture.width() / 2, picture.height() / 2);
  for (int y = picture.height() / 3; y < 2 * picture.height() / 3; ++y) {
    for (int x = 2 * picture.width() / 5; x < 3 * picture.width() / 5; ++x) {
      ASSERT_NEAR(picture(x, y).g, middle.g, 1);
    }
  }
}

TEST(Preview, LeavesOutFacesThatLookAwayInAMirroredViewToo) {
  Mesh reversed;
  add_panel(reversed, {-1, -1, 2}, {2, 0, 0}, {0, 2, 0});
  for (const Camera& scanner : {Camera{500, 500}, Camera{500, -500}}) {
    EXPECT_EQ(drawn_share(draw_mesh(reversed, {}, scanner)), 0);
    EXPECT_GT(drawn_share(draw_mesh(wall_ahead(), {}, scanner)), 0.4);
  }
}

TEST(Preview, IsNotShrunkByOutliers) {
  Mesh mesh = wall_ahead();
  mesh.vertices.insert(mesh.vertices.end(),
                       {{900, 0, 0}, {0, 0, -50}, {std::numeric_limits<float>::quiet_NaN(), 0, 0}});
  mesh.normals.resize(mesh.vertices.size());
  EXPECT_GT(drawn_share(draw_mesh(mesh, {})), 0.4);
}

TEST(Preview, DrawsThePathInOrange) {
  const auto orange = [](const Rgb& color) { return color.r > color.b + 150; };
  EXPECT_EQ(std::ranges::count_if(draw_mesh(wall_ahead(), {}), orange), 0);
  const Trajectory path{{}, {1, {.translation = {0.5, 0, 0}}}};
  EXPECT_GT(std::ranges::count_if(draw_mesh(wall_ahead(), path), orange), 100);
}

TEST(Viewpoint, TakesTheFloorAsLevelAndKeepsImagesTheRightWayRound) {
  for (const float fy : {500.0F, -500.0F}) {
    const float down = std::copysign(1.0F, fy);
    Mesh mesh = wall_ahead();
    add_panel(mesh, {-down, down, 0}, {2 * down, 0, 0}, {0, 0, 2});
    const Viewpoint view = choose_viewpoint(mesh, {Pose{}}, {500, fy}, 640, 480);
    EXPECT_NEAR(view.up.y, -down, 1e-5);
    EXPECT_GT(view.camera.fy * rotate(view.camera_from_world, {0, down, 0}).y, 0);
    EXPECT_GT(view.camera.fx * rotate(view.camera_from_world, {1, 0, 0}).x, 0);
  }
}

TEST(Viewpoint, IsFiniteForCamerasThatCancelOut) {
  const Pose turned_over{.rotation = {1, 0, 0, 0, -1, 0, 0, 0, -1}};
  const Viewpoint view = choose_viewpoint(wall_ahead(), {{}, turned_over}, {}, 640, 480);
  EXPECT_GT((view.camera_from_world * Vec3{0, 0, 2}).z, 0);
  EXPECT_GT(view.camera.fx, 0);
}

}  // namespace
}  // namespace saccade::detail
