#include "volume/mesher.hpp"

#include <functional>
#include <map>
#include <numbers>
#include <random>
#include <set>

#include "support/backends.hpp"
#include "volume/volume.hpp"

namespace saccade::detail {
namespace {

/// Meshes a field of known distances, given in voxels, over a cube of blocks around the origin.
class Meshing : public test::BackendTest {
 protected:
  static constexpr int kReach = 3;  // In blocks, each way.

  Mesh mesh_of(const std::function<float(const Vec3&)>& distance) {
    std::vector<Block> blocks(kFirstSlot);
    std::vector<Voxel> voxels(kBlockVoxels);
    constexpr int kSide = 2 * kReach;
    // Backwards, so that slots are not in coordinate order.
    for (int index = kSide * kSide * kSide - 1; index >= 0; --index) {
      const Block block{index % kSide - kReach, index / kSide % kSide - kReach,
                        index / kSide / kSide - kReach, static_cast<int>(blocks.size())};
      blocks.push_back(block);
      for (int voxel = 0; voxel < kBlockVoxels; ++voxel) {
        const auto centre = [&](int corner, int axis) {
          return static_cast<float>(corner * kBlockSide + (voxel >> 3 * axis & 7)) + 0.5F;
        };
        const float value = distance({centre(block.x, 0), centre(block.y, 1), centre(block.z, 2)});
        voxels.push_back(make_voxel(static_cast<int>(std::clamp(value, -4.F, 4.F) * 4095), 1));
      }
    }
    const std::unique_ptr<Volume> volume = make_volume(device(), {.voxel_size = 1});
    volume->restore({blocks, voxels}, {});
    return volume->mesh(MeshParts::all, volume->pool().list_blocks());
  }
};
SACCADE_TEST_ON_ALL(Meshing);

/// Closed, manifold and consistently wound: each edge is walked once in each direction.
void expect_watertight(const Mesh& mesh) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, int> walks;
  std::set<std::uint32_t> used;
  for (const auto& triangle : mesh.triangles) {
    for (int side = 0; side < 3; ++side) {
      ++walks[{triangle[side], triangle[(side + 1) % 3]}];
      used.insert(triangle[side]);
    }
  }
  for (const auto& [edge, count] : walks) {
    ASSERT_EQ(count, 1);
    ASSERT_TRUE(walks.contains({edge.second, edge.first}));
  }
  std::set<std::array<float, 3>> positions;
  for (const Vec3& vertex : mesh.vertices) positions.insert({vertex.x, vertex.y, vertex.z});
  EXPECT_EQ(positions.size(), mesh.vertices.size());
  EXPECT_EQ(used.size(), mesh.vertices.size());
}

Point as_point(const Vec3& vector) { return {vector.x, vector.y, vector.z}; }

TEST_P(Meshing, ASphereIsClosedRoundAndFacesOutwards) {
  constexpr float kRadius = 11.3F;
  const Mesh mesh = mesh_of([](const Vec3& at) { return std::hypot(at.x, at.y, at.z) - kRadius; });
  expect_watertight(mesh);
  EXPECT_EQ(mesh.vertices.size(), mesh.triangles.size() / 2 + 2) << "Euler's formula";

  for (std::size_t index = 0; index < mesh.vertices.size(); ++index) {
    const Point vertex = as_point(mesh.vertices[index]);
    ASSERT_NEAR(std::sqrt(dot_product(vertex, vertex)), kRadius, 0.02);
    ASSERT_NEAR(dot_product(as_point(mesh.normals[index]), vertex) / kRadius, 1, 0.005);
  }
  double volume = 0;
  for (const auto& [a, b, c] : mesh.triangles) {
    volume += dot_product(as_point(mesh.vertices[a]),
                          cross_product(as_point(mesh.vertices[b]), as_point(mesh.vertices[c]))) /
              6;
  }
  EXPECT_NEAR(volume / (4 * std::numbers::pi / 3 * std::pow(kRadius, 3)), 1, 0.01);
}

TEST_P(Meshing, NoiseWithEveryAmbiguousCaseAndExactZerosHasNoCracks) {
  std::mt19937 random(1);
  const Mesh mesh = mesh_of([&](const Vec3& at) {
    const bool on_the_rim = std::max({std::abs(at.x), std::abs(at.y), std::abs(at.z)}) > 19;
    return on_the_rim ? 1 : static_cast<float>(random() % 4) - 2;
  });
  EXPECT_GT(mesh.triangles.size(), 1U << 17U);  // More than a GPU writes at once.
  expect_watertight(mesh);
}

}  // namespace
}  // namespace saccade::detail
