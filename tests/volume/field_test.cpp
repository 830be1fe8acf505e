// Reading the volume: samples, the dense grid, the cloud and the picture; and its truncation and
// bounds.
#include <gmock/gmock.h>

#include <limits>

#include "saccade/volume.hpp"
#include "support/backends.hpp"
#include "support/rgbd.hpp"

namespace saccade::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr float kWall = scene::kWallDistance;

class Field : public BackendTest {
 protected:
  /// The exact wall, seen head on.
  TsdfVolume wall(VolumeOptions options = {}) {
    options.voxel_size = kCoarseVoxel;
    TsdfVolume volume(device(), options);
    fuse_wall(volume, {});
    return volume;
  }

  static void fuse_wall(TsdfVolume& volume, const Pose& pose) {
    volume.integrate(depth_view(scene::render_depth(scene::bare_wall(), kSmallCamera, {})),
                     kSmallCamera, pose);
  }
};
SACCADE_TEST_ON_ALL(Field);

FieldSample sample_of(TsdfVolume& volume, const Vec3& point) {
  return volume.sample(std::span(&point, 1)).at(0);
}

TEST_P(Field, SamplesGiveATurnedWallsDistanceAndGradient) {
  const Pose pose = shifted(-3, 0.4, -20) * turned(1, 2.2) * turned(0, 0.4);
  TsdfVolume volume(device(), {.voxel_size = kCoarseVoxel, .truncation = 0.2F});
  fuse_wall(volume, pose);
  std::vector<Vec3> points(100);
  const auto gap = [](std::size_t step) { return 0.003F * static_cast<float>(step) - 0.15F; };
  for (std::size_t step = 0; step < points.size(); ++step) {
    points[step] = pose * Vec3{3 * gap(step), -2 * gap(step), kWall - gap(step)};
  }
  const std::vector<FieldSample> samples = volume.sample(points);
  const Vec3 outward = Pose{.rotation = pose.rotation} * Vec3{0, 0, -1};
  for (std::size_t step = 0; step < points.size(); ++step) {
    const auto& [distance, gradient, weight] = samples[step];
    ASSERT_NEAR(distance, gap(step), 1e-4) << step;
    ASSERT_LT(std::hypot(gradient.x - outward.x, gradient.y - outward.y, gradient.z - outward.z),
              0.005);
    ASSERT_EQ(weight, 47);  // (24 mm / 3.5 mm)^2
  }
}

TEST_P(Field, SamplesFollowTheMapAndAreZeroWhereNothingWasSeen) {
  TsdfVolume volume(device(), {.voxel_size = kCoarseVoxel});
  const float nan = std::numeric_limits<float>::quiet_NaN();
  const std::vector<Vec3> points{
      {0, 0, kWall}, {50, 0, kWall}, {0, 0, kWall + 0.1F}, {nan, 0, 0}, {0, 1e30F, 0}};
  const auto seen = [&] {
    std::string marks;
    for (const FieldSample& sample : volume.sample(points)) {
      marks += sample == FieldSample{} ? '.' : 'x';
    }
    return marks;
  };
  EXPECT_TRUE(volume.sample({}).empty());
  EXPECT_EQ(seen(), ".....");
  fuse_wall(volume, {});
  EXPECT_EQ(seen(), "x....");
  fuse_wall(volume, shifted(50, 0, 0));
  EXPECT_EQ(seen(), "xx...");
  volume.reset();
  fuse_wall(volume, shifted(50, 0, 0));
  fuse_wall(volume, shifted(100, 0, 0));
  EXPECT_EQ(seen(), ".x...");
}

TEST_P(Field, TheTruncationSetsHowFarDistancesReach) {
  for (const float truncation : {0.05F, 0.1F, 0.45F}) {
    TsdfVolume volume = wall({.truncation = truncation});
    for (int step = -10; step <= 10; ++step) {
      const float gap = (truncation - 0.025F) * static_cast<float>(step) / 10;
      ASSERT_NEAR(sample_of(volume, {0, 0, kWall - gap}).distance, gap, 1e-4) << truncation;
    }
    EXPECT_EQ(sample_of(volume, {0, 0, kWall + truncation + 0.02F}).weight, 0);
    EXPECT_LE(sample_of(volume, {0, 0, kWall - truncation - 0.02F}).distance, truncation + 1e-5);
    EXPECT_NEAR(volume.raycast(kSmallCamera, {}).depth()(80, 60), kWall, 1e-3);
  }
}

TEST_P(Field, NothingIsFusedOutsideTheBounds) {
  TsdfVolume volume = wall({.bounds = Box{{-0.3F, 0.1F, 0}, {0.22F, 0.5F, 2}}});
  const std::vector<Vec3> points = volume.point_cloud().points;
  const auto [left, right] = std::ranges::minmax(points, {}, &Vec3::x);
  const auto [top, bottom] = std::ranges::minmax(points, {}, &Vec3::y);
  EXPECT_NEAR(left.x, -0.29, 1e-5);
  EXPECT_NEAR(right.x, 0.21, 1e-5);
  EXPECT_NEAR(top.y, 0.11, 1e-5);
  EXPECT_NEAR(bottom.y, 0.49, 1e-5);
  EXPECT_EQ(volume.memory_used(), 4 * 4 * 2 * 2048);
  EXPECT_EQ(wall({.bounds = Box{{0, 0, 0}, {1, 1, 1}}}).memory_used(), 0);
}

TEST_P(Field, TheDenseGridHoldsScaledDistancesWithXFastest) {
  TsdfVolume volume = wall({.truncation = 0.1F, .bounds = Box{{-1, -1, 0}, {0.2F, 0, 2}}});
  // The voxels themselves, and then cells of other sizes.
  for (const std::array<int, 3>& cells : {std::array{40, 20, 30}, {7, 10, 48}}) {
    const std::vector<std::int16_t> grid =
        volume.dense_grid({{-0.4F, -0.28F, 1.2F}, {0.4F, 0.12F, 1.8F}}, cells);
    ASSERT_EQ(grid.size(), cells[0] * cells[1] * cells[2]);
    for (int index = 0; index < std::ssize(grid); ++index) {
      const int row = index / cells[0];
      const int slice = row / cells[1];
      const double x = -0.4 + 0.8 * (index % cells[0] + 0.5) / cells[0];
      const double y = -0.28 + 0.4 * (row % cells[1] + 0.5) / cells[1];
      const double gap = kWall - (1.2 + 0.6 * (slice + 0.5) / cells[2]);
      // Within a voxel of the truncation band's edge, the field is not linear.
      if (std::abs(std::abs(gap) - 0.1) < 0.0099) continue;
      const bool has_distance = x < 0.2 && y < 0 && std::abs(gap) < 0.1;
      ASSERT_NEAR(grid[index], has_distance ? gap / 0.1 * 32766 : 32766, has_distance ? 5 : 0)
          << x << ' ' << y << ' ' << gap;
    }
  }
}

TEST_P(Field, TheCloudIsTheMeshsVertices) {
  TsdfVolume volume(device(), {.voxel_size = kCoarseVoxel});
  EXPECT_TRUE(volume.point_cloud() == PointCloud{});
  volume.integrate(depth_view(room_frame(0)), kSmallCamera, {});
  const Mesh mesh = volume.mesh();
  EXPECT_GT(mesh.vertices.size(), 1000);
  EXPECT_TRUE((volume.point_cloud() == PointCloud{mesh.vertices, mesh.normals}));
}

TEST_P(Field, RenderIsLambertShadedFromAnyDistance) {
  TsdfVolume volume = wall();
  EXPECT_EQ(volume.render(kSmallCamera, {})(80, 60), (Rgb{255, 255, 255}));
  // At 60 degrees, and from behind.
  EXPECT_NEAR(volume.render(kSmallCamera, {}, Vec3{17.32F, 0, kWall - 10})(80, 60).g, 153, 1);
  EXPECT_EQ(volume.render(kSmallCamera, {}, Vec3{0, 0, 3})(80, 60).g, 25);
  const Image<Rgb> distant = volume.render(kSmallCamera, shifted(0, 0, -10));
  EXPECT_EQ(distant(80, 60).g, 255);
  EXPECT_EQ(distant(40, 60), Rgb{});
}

TEST_P(Field, RefusesBadInputByName) {
  const auto refuses = [](const char* word) { return ThrowsMessage<Error>(HasSubstr(word)); };
  const float nan = std::numeric_limits<float>::quiet_NaN();
  for (const float truncation : {-0.1F, 0.01F, 3.0F, nan}) {
    EXPECT_THAT([&] { wall({.truncation = truncation}); }, refuses("truncation"));
  }
  EXPECT_THAT([&] { wall({.bounds = Box{{0, 0, 0}, {1, -1, 1}}}); }, refuses("box"));
  TsdfVolume volume = wall();
  const auto grid = [&](const Box& box, std::array<int, 3> cells) {
    return [=, &volume] { static_cast<void>(volume.dense_grid(box, cells)); };
  };
  EXPECT_THAT(grid({{}, {1, 1, nan}}, {8, 8, 8}), refuses("box"));
  EXPECT_THAT(grid({{}, {1, 1, 1}}, {8, 0, 8}), refuses("resolution"));
  EXPECT_THAT(grid({{}, {1, 1, 1}}, {4096, 4096, 4096}), refuses("limit"));
}

}  // namespace
}  // namespace saccade::test
