#include "saccade/volume.hpp"

#include <gmock/gmock.h>

#include <limits>
#include <set>

#include "support/backends.hpp"
#include "support/rgbd.hpp"

namespace saccade::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

using Volume = BackendTest;
SACCADE_TEST_ON_ALL(Volume);

constexpr VolumeOptions kCoarse{.voxel_size = kCoarseVoxel};

void fuse_room(TsdfVolume& volume, const std::vector<int>& frames,
               const Pose& world_from_room = {}) {
  for (const int number : frames) {
    volume.integrate(depth_view(room_frame(number)), kSmallCamera,
                     world_from_room * scene::hand_held_pose(number));
  }
}

/// The reference: one voxel's weighted mean, with no blocks and no rounding.
double reference_distance(const Vec3& centre, const std::vector<Depth>& frames) {
  double sum = 0;
  double weights = 0;
  for (int number = 0; number < std::ssize(frames); ++number) {
    const Vec3 at = inverse(scene::hand_held_pose(number)) * centre;
    const int x = static_cast<int>(std::lround(kSmallCamera.fx * at.x / at.z + kSmallCamera.cx));
    const int y = static_cast<int>(std::lround(kSmallCamera.fy * at.y / at.z + kSmallCamera.cy));
    if (x < 0 || y < 0 || x >= kSmallCamera.width || y >= kSmallCamera.height) continue;
    const double depth = frames[number](x, y) / double{scene::kDepthUnitsPerMetre};
    const double noise = 0.0012 + 0.0019 * (depth - 0.4) * (depth - 0.4);
    const double truncation = 3 * kCoarseVoxel + noise;
    if (depth == 0 || depth - at.z < -truncation) continue;
    const double weight = std::max(std::round(0.024 * 0.024 / (noise * noise)), 1.0);
    sum += weight * std::min(depth - at.z, truncation);
    weights += weight;
  }
  return sum / weights;
}

TEST_P(Volume, VerticesLieOnTheReferenceTsdfsZeroCrossing) {
  TsdfVolume volume(device(), kCoarse);
  fuse_room(volume, {0, 1, 2, 3});
  const std::vector frames{room_frame(0), room_frame(1), room_frame(2), room_frame(3)};
  const Mesh mesh = volume.mesh();
  ASSERT_GT(mesh.vertices.size(), 5000);

  const auto agrees = [&](const Vec3& vertex) {
    // A vertex is on an edge between two voxel centres, so trilinear is linear there.
    const std::array<float, 3> place{vertex.x / kCoarseVoxel - 0.5F, vertex.y / kCoarseVoxel - 0.5F,
                                     vertex.z / kCoarseVoxel - 0.5F};
    double distance = 0;
    for (int corner = 0; corner < 8; ++corner) {
      std::array<float, 3> centre{};
      double share = 1;
      for (int axis = 0; axis < 3; ++axis) {
        const float index = std::floor(place[axis]) + static_cast<float>(corner >> axis & 1);
        share *= 1 - std::abs(place[axis] - index);
        centre[axis] = (index + 0.5F) * kCoarseVoxel;
      }
      if (share > 1e-3)
        distance += share * reference_distance({centre[0], centre[1], centre[2]}, frames);
    }
    return std::abs(distance) < 0.0003;
  };
  EXPECT_GT(std::ranges::count_if(mesh.vertices, agrees), 0.99 * mesh.vertices.size());
}

TEST_P(Volume, ARaycastFromANewPoseShowsTheTrueDepth) {
  TsdfVolume volume(device(), kCoarse);
  fuse_room(volume, {0, 2, 4, 6, 8, 10, 12, 14});
  // Neither side is a multiple of a tile or a vector.
  const Camera camera = scene::default_camera(203, 151);
  const Pose pose = scene::hand_held_pose(7) * shifted(0.02, 0, 0.1);
  const Image<float> depth = volume.raycast(camera, pose).depth();
  const Depth truth = scene::render_depth(scene::furnished_room(), camera, pose);

  int seen = 0;
  int close = 0;
  for (std::size_t pixel = 0; pixel < depth.size(); ++pixel) {
    if (depth.data()[pixel] == 0) continue;
    ++seen;
    const float error = depth.data()[pixel] - truth.data()[pixel] / scene::kDepthUnitsPerMetre;
    close += static_cast<int>(std::abs(error) < 0.01F);
  }
  // The frames have holes at edges, and normals need neighbours.
  EXPECT_GT(seen, 0.8 * depth.size());
  EXPECT_GT(close, 0.95 * seen);
}

TEST_P(Volume, ASlantedWallsNormalsFaceTheCameraAndOutliveTheVolume) {
  const Pose pose = turned(1, 0.4);
  std::optional<TsdfVolume> volume(std::in_place, device(), kCoarse);
  const Camera fine = scene::default_camera();
  volume->integrate(depth_view(scene::render_depth(scene::bare_wall(), fine, pose)), fine, pose);
  const SurfaceMap surface = volume->raycast(kSmallCamera, pose);
  EXPECT_EQ(volume->raycast(kSmallCamera, turned(1, 3.1)).depth(), Image<float>(160, 120));
  volume.reset();

  const Vec3 expected = inverse(pose) * Vec3{0, 0, -1};
  const Vec3 normal = surface.normals()(80, 60);
  EXPECT_NEAR(normal.x, expected.x, 0.03);
  EXPECT_NEAR(normal.y, expected.y, 0.03);
  EXPECT_NEAR(normal.z, expected.z, 0.03);
}

TEST_P(Volume, AWallSeenAtASlantIsNotPerforated) {
  // 65 degrees off the normal, and in a world where the wall cuts the voxels diagonally.
  const Camera narrow{1500, 1500, 159.5F, 119.5F, 320, 240};
  const Pose pose = shifted(0, 0, 0.9) * turned(1, 1.13);
  TsdfVolume volume(device());
  volume.integrate(depth_view(scene::render_depth(scene::bare_wall(), narrow, pose)), narrow,
                   turned(0, 0.6) * turned(1, 0.8) * pose);
  const Mesh mesh = volume.mesh();
  ASSERT_GT(mesh.vertices.size(), 1000);
  std::set<std::pair<std::uint32_t, std::uint32_t>> edges;
  for (const auto& [a, b, c] : mesh.triangles) {
    edges.insert({std::minmax(a, b), std::minmax(b, c), std::minmax(c, a)});
  }
  // Euler's formula: 1 for a sheet, less one for each hole.
  EXPECT_GT(std::ssize(mesh.vertices) - std::ssize(edges) + std::ssize(mesh.triangles), -3);
}

TEST_P(Volume, AnObjectThatLeavesFadesAway) {
  TsdfVolume volume(device(), kCoarse);
  const Image<float> near(160, 120, 1.0F);
  const Image<float> far(160, 120, 1.2F);
  volume.integrate(DepthView(near.view()), kSmallCamera, {});
  for (int frame = 0; frame < 4; ++frame) volume.integrate(DepthView(far.view()), kSmallCamera, {});
  const Mesh mesh = volume.mesh();
  EXPECT_NEAR(std::ranges::min(mesh.vertices, {}, &Vec3::z).z, 1.2, 0.001);
}

TEST_P(Volume, WorksKilometresFromTheOrigin) {
  // A whole number of blocks, so that both maps are cut alike.
  const Pose far_away = shifted(8.0 * kCoarseVoxel * 3e6, -8.0 * kCoarseVoxel * 4e7, 0);
  std::vector<Image<float>> depths;
  for (const Pose& world_from_room : {Pose{}, far_away}) {
    TsdfVolume volume(device(), kCoarse);
    fuse_room(volume, {0, 5}, world_from_room);
    depths.push_back(
        volume.raycast(kSmallCamera, world_from_room * scene::hand_held_pose(3)).depth());
  }
  int seen = 0;
  int same = 0;
  for (std::size_t pixel = 0; pixel < depths[0].size(); ++pixel) {
    const float depth = depths[0].data()[pixel];
    seen += static_cast<int>(depth > 0);
    same += static_cast<int>(depth > 0 && std::abs(depth - depths[1].data()[pixel]) < 1e-4F);
  }
  EXPECT_GT(same, 0.999 * seen);
}

TEST_P(Volume, MemoryFollowsTheSurfaceAndNotTheFrames) {
  TsdfVolume volume(device(), kCoarse);
  EXPECT_EQ(volume.memory_used(), 0);
  EXPECT_EQ(volume.mesh(), Mesh{});
  fuse_room(volume, {0});
  const std::size_t one_view = volume.memory_used();
  const Mesh first_mesh = volume.mesh();
  fuse_room(volume, {0, 0, 0});
  EXPECT_EQ(volume.memory_used(), one_view);
  fuse_room(volume, {400});
  EXPECT_GT(volume.memory_used(), one_view);

  volume.reset();
  EXPECT_EQ(volume.memory_used(), 0);
  fuse_room(volume, {0});
  EXPECT_EQ(volume.mesh(), first_mesh);
}

TEST_P(Volume, GrowingThePoolChangesNothing) {
  const std::vector<int> around_the_room{0, 100, 200, 300, 400, 500, 600};
  TsdfVolume volume(device(), {.voxel_size = 0.008F});
  fuse_room(volume, around_the_room);
  ASSERT_GT(volume.memory_used(), 16U << 20U);
  const Mesh while_growing = volume.mesh();
  volume.reset();
  fuse_room(volume, around_the_room);
  EXPECT_TRUE(volume.mesh() == while_growing);
}

TEST_P(Volume, AFullMapSaysSoKeepsItsNearestSurfaceAndRepeats) {
  const VolumeOptions options{.voxel_size = 0.005F, .memory_budget = 16U << 20U};
  const Camera camera = scene::default_camera(320, 240);
  std::vector<Mesh> meshes;
  for (int run = 0; run < 2; ++run) {
    TsdfVolume volume(device(), options);
    bool fits = true;
    for (const int number : {0, 200, 400}) {
      fits = volume.integrate(depth_view(room_frame(number, camera)), camera,
                              scene::hand_held_pose(number));
    }
    EXPECT_FALSE(fits);
    EXPECT_EQ(volume.memory_used(), options.memory_budget);
    meshes.push_back(volume.mesh());
  }
  EXPECT_GT(meshes[0].triangles.size(), 1U << 17U);  // More than a GPU meshes in one chunk.
  EXPECT_LT(scene::mean_surface_error(scene::furnished_room(), meshes[0], {}), 0.005);
  EXPECT_TRUE(meshes[0] == meshes[1]);
}

TEST_P(Volume, RefusesBadInputByName) {
  const auto refuses = [](const char* word) { return ThrowsMessage<Error>(HasSubstr(word)); };
  const float nan = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THAT([&] { TsdfVolume(device(), {.voxel_size = nan}); }, refuses("voxel_size"));
  EXPECT_THAT([&] { TsdfVolume(device(), {.min_depth = 5}); }, refuses("min_depth"));
  EXPECT_THAT([&] { TsdfVolume(device(), {.memory_budget = 16}); }, refuses("memory_budget"));

  TsdfVolume volume(device(), kCoarse);
  const Depth frame = room_frame(0);
  const auto fuse = [&](const DepthView& depth, const Camera& camera, const Pose& pose) {
    return [=, &volume] { volume.integrate(depth, camera, pose); };
  };
  const DepthView good = depth_view(frame);
  const ImageView<std::uint16_t> overlapping{frame.data(), 160, 120, 100};
  EXPECT_THAT(fuse({}, kSmallCamera, {}), refuses("empty"));
  EXPECT_THAT(fuse(good, scene::default_camera(), {}), refuses("160x120"));
  EXPECT_THAT(fuse({frame.view(), 0}, kSmallCamera, {}), refuses("units a metre"));
  EXPECT_THAT(fuse({overlapping, 1000}, kSmallCamera, {}), refuses("stride"));
  EXPECT_THAT(fuse(good, {0, 0, 80, 60, 160, 120}, {}), refuses("focal"));
  EXPECT_THAT(fuse(good, {1, 1, 0.5F, 0.5F, 160, 120}, {}), refuses("in pixels"));
  EXPECT_THAT(fuse(good, {500, 500, 80, 60, 50000, 120}, {}), refuses("limit"));
  EXPECT_THAT(fuse(good, kSmallCamera, shifted(nan, 0, 0)), refuses("not finite"));
  EXPECT_THAT(fuse(good, kSmallCamera, shifted(1e12, 0, 0)), refuses("origin"));
  EXPECT_THAT(fuse(good, kSmallCamera, {{1, 0, 0, 0, -1, 0, 0, 0, 1}}), refuses("mirrors"));
  EXPECT_EQ(volume.memory_used(), 0);
}

}  // namespace
}  // namespace saccade::test
