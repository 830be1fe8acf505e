// Free space against the generated room's truth, and the mesh in tiles.
#include <map>

#include "core/vec3.hpp"
#include "support/backends.hpp"
#include "support/rgbd.hpp"

namespace saccade::test {
namespace {

using namespace detail::vec3;

class FreeSpaceOfAVolume : public BackendTest {
 protected:
  static void fuse_room(TsdfVolume& volume, int first, int end, int step) {
    for (int number = first; number < end; number += step)
      volume.integrate(depth_view(room_frame(number)), kSmallCamera, scene::hand_held_pose(number));
  }

  static int state_at(const TsdfVolume& volume, const Vec3& point) {
    return volume.occupancy(Box{point, point + Vec3{0.003F, 0.003F, 0.003F}}).cells.at(0);
  }
};
SACCADE_TEST_ON_ALL(FreeSpaceOfAVolume);

TEST_P(FreeSpaceOfAVolume, GivesTheRoomsDistancesAndCallsNoSolidFree) {
  TsdfVolume volume(device(), {.voxel_size = 0.04F, .free_space = true});
  fuse_room(volume, 0, 800, 20);
  const OccupancyGrid grid = volume.occupancy();
  DistanceField field(device());
  field.compute(grid);
  const std::vector<float> distances = field.distances();
  const scene::Scene room = scene::furnished_room();
  // A surface that was never seen is no obstacle, so the truth is the distance to what was.
  const std::vector<Vec3> surface = volume.point_cloud().points;
  int free = 0;
  int checked = 0;
  int wrong = 0;
  for (int cell = 0; cell < std::ssize(grid.cells); cell += 7) {
    ASSERT_EQ(std::isnan(distances[cell]), grid.cells[cell] == OccupancyGrid::kUnseen);
    if (grid.cells[cell] == OccupancyGrid::kUnseen) continue;
    const int row = cell / grid.size[0];
    const int layer = row / grid.size[1];
    const Vec3 centre =
        grid.origin + Vec3{static_cast<float>(cell % grid.size[0]),
                           static_cast<float>(row % grid.size[1]), static_cast<float>(layer)} *
                          grid.cell_size;
    const float truth = scene::signed_distance(room, centre);
    ASSERT_GT(distances[cell], truth - 1.5F * grid.cell_size) << cell;
    if (grid.cells[cell] > 0) continue;
    ASSERT_GT(truth, -0.3F * grid.cell_size) << cell;
    if (++free % 20 != 0) continue;
    float nearest = INFINITY;
    for (const Vec3& point : surface) nearest = std::min(nearest, length(point - centre));
    ++checked;
    wrong += distances[cell] > std::max(nearest, truth) + 1.5F * grid.cell_size ? 1 : 0;
  }
  EXPECT_GT(checked, 500);
  // Rays can clear a cell that has only the corner of a solid in it.
  EXPECT_LT(wrong, 0.005 * checked);
}

TEST_P(FreeSpaceOfAVolume, KnowsNothingBehindASurfaceOrAHoleAndForgetsWhatLeaves) {
  TsdfVolume volume(device(), {.voxel_size = 0.04F, .free_space = true});
  const auto fuse = [&](std::uint16_t millimetres, int times) {
    Depth depth(kSmallCamera.width, kSmallCamera.height, millimetres);
    for (int y = 0; y < depth.height(); ++y) std::fill_n(&depth(0, y), 40, 0);
    for (int time = 0; time < times; ++time)
      volume.integrate({depth.view(), 1000}, kSmallCamera, {});
  };
  fuse(1020, 50);
  EXPECT_EQ(state_at(volume, {0.01F, 0.01F, 0.51F}), OccupancyGrid::kFree);
  EXPECT_EQ(state_at(volume, {0.01F, 0.01F, 1.02F}), OccupancyGrid::kOccupied);
  EXPECT_EQ(state_at(volume, {0.01F, 0.01F, 1.07F}), OccupancyGrid::kUnseen);
  EXPECT_EQ(state_at(volume, {-0.37F, 0.01F, 0.81F}), OccupancyGrid::kUnseen);
  EXPECT_EQ(state_at(volume, {0.01F, 0.01F, -0.51F}), OccupancyGrid::kUnseen);
  fuse(2020, 12);
  EXPECT_EQ(state_at(volume, {0.01F, 0.01F, 1.02F}), OccupancyGrid::kFree);
  fuse(520, 1);
  EXPECT_EQ(state_at(volume, {0.01F, 0.01F, 0.51F}), OccupancyGrid::kOccupied);
}

TEST_P(FreeSpaceOfAVolume, IsRefusedWhereThereIsNoneOrTooMuch) {
  EXPECT_THROW(static_cast<void>(TsdfVolume(device()).occupancy()), InvalidArgument);
  const TsdfVolume volume(device(), {.free_space = true});
  EXPECT_THROW(static_cast<void>(volume.occupancy()), InvalidArgument);
  EXPECT_THROW(static_cast<void>(volume.occupancy(Box{{}, {100, 100, 100}})), LimitExceeded);
}

class MeshInTiles : public FreeSpaceOfAVolume {};
SACCADE_TEST_ON_ALL(MeshInTiles);

using Corners = std::array<float, 9>;

void add_triangles(const Mesh& mesh, std::vector<Corners>& all) {
  for (const auto& triangle : mesh.triangles) {
    for (float* next = all.emplace_back().data(); const std::uint32_t corner : triangle) {
      const auto [x, y, z] = mesh.vertices[corner];
      next = std::ranges::copy(std::array{x, y, z}, next).out;
    }
  }
}

TEST_P(MeshInTiles, AddUpToTheWholeAndLeaveOutWhatWasNotInView) {
  TsdfVolume volume(device(), {.voxel_size = kCoarseVoxel});
  std::map<std::array<int, 3>, Mesh> held;
  const auto update = [&] {
    const std::vector<MeshTile> tiles = volume.changed_tiles();
    for (const MeshTile& tile : tiles) held[tile.key] = tile.mesh;
    std::vector<Corners> pieces;
    std::vector<Corners> whole;
    for (const auto& [key, mesh] : held) add_triangles(mesh, pieces);
    add_triangles(volume.mesh(), whole);
    std::ranges::sort(pieces);
    std::ranges::sort(whole);
    EXPECT_TRUE(pieces == whole) << pieces.size() << " for " << whole.size();
    return tiles.size();
  };
  fuse_room(volume, 0, 700, 70);
  const std::size_t all = update();
  EXPECT_EQ(update(), 0);
  fuse_room(volume, 100, 102, 1);
  EXPECT_LT(update(), 0.6 * static_cast<double>(all));
  volume.reset();
  EXPECT_GE(update(), all);
}

}  // namespace
}  // namespace saccade::test
