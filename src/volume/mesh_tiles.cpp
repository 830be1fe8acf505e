#include "volume/mesh_tiles.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "rgbd/conversions.hpp"

namespace saccade::detail {
namespace {

// A tile is 2^this many blocks a side: 32 cm with 1 cm voxels.
constexpr int kTileShift = 2;
// After so many frames, testing each would take longer than meshing everything.
constexpr std::size_t kMaxViews = 512;

/// Visits the tiles that have the block or one of its neighbours.
template <class Visit>
void for_each_tile_near(const Block& block, const Visit& visit) {
  for (int z = (block.z - 1) >> kTileShift; z <= (block.z + 1) >> kTileShift; ++z) {
    for (int y = (block.y - 1) >> kTileShift; y <= (block.y + 1) >> kTileShift; ++y) {
      for (int x = (block.x - 1) >> kTileShift; x <= (block.x + 1) >> kTileShift; ++x)
        visit(std::array{x, y, z});
    }
  }
}

}  // namespace

void MeshTiles::on_fused(const Camera& camera, const Pose& world_from_camera) {
  if (views_.size() == kMaxViews) on_replaced();
  if (!has_all_changed_) views_.push_back({camera, inverse(world_from_camera)});
}

void MeshTiles::on_erased(int slot) {
  if (!has_all_changed_) erased_.insert(slot);
}

void MeshTiles::on_replaced() {
  has_all_changed_ = true;
  views_.clear();
  erased_.clear();
}

bool MeshTiles::may_have_changed(const VoxelPool& pool, const Block& block) const {
  const float voxel_size = pool.options().voxel_size;
  const double side = 1.0 * kBlockSide * voxel_size;
  const Pose centre{
      .translation = {(block.x + 0.5) * side, (block.y + 0.5) * side, (block.z + 0.5) * side}};
  const float radius = kBlockRadius * voxel_size;
  const float range = pool.options().max_depth + pool.truncation().max_width;
  return has_all_changed_ || erased_.contains(block.slot) ||
         std::ranges::any_of(views_, [&](const View& view) {
           return sphere_meets_frustum(to_pinhole(view.camera), range,
                                       to_rigid(view.camera_from_world * centre).shift, radius);
         });
}

std::vector<MeshTile> MeshTiles::take_changes(
    const VoxelPool& pool, const std::function<Mesh(std::vector<Block>)>& mesh_of) {
  std::vector<Block> blocks = pool.list_blocks();
  blocks.erase(blocks.begin(), blocks.begin() + kFirstSlot);
  std::map<Key, std::vector<std::array<std::uint32_t, 3>>> changed;
  for (const Key& key : has_all_changed_ ? shown_ : std::set<Key>{}) changed[key];
  // A block's voxels shape the triangles of its neighbours too.
  for (const Block& block : blocks) {
    if (may_have_changed(pool, block))
      for_each_tile_near(block, [&](const Key& key) { changed[key]; });
  }
  std::erase_if(blocks, [&](const Block& block) {
    bool is_needed = false;
    for_each_tile_near(block, [&](const Key& key) { is_needed |= changed.contains(key); });
    return !is_needed;
  });
  const Mesh whole = mesh_of(std::move(blocks));
  const double voxel_size = pool.options().voxel_size;
  auto last = changed.end();
  for (const auto& triangle : whole.triangles) {
    const auto tile_along = [&](float Vec3::*axis) {
      double sum = 0;
      for (const std::uint32_t corner : triangle) sum += whole.vertices[corner].*axis;
      return static_cast<int>(
          std::floor((sum / 3 / voxel_size - 0.5) / (kBlockSide << kTileShift)));
    };
    const Key key{tile_along(&Vec3::x), tile_along(&Vec3::y), tile_along(&Vec3::z)};
    if (last == changed.end() || last->first != key) last = changed.find(key);
    if (last != changed.end()) last->second.push_back(triangle);
  }

  std::vector<MeshTile> tiles;
  std::vector<std::uint32_t> number_in_tile(whole.vertices.size());
  std::vector<std::size_t> last_tile(whole.vertices.size());
  for (auto& [key, triangles] : changed) {
    if (triangles.empty() && shown_.erase(key) == 0) continue;
    if (!triangles.empty()) shown_.insert(key);
    Mesh& mesh = tiles.emplace_back(MeshTile{key, {.triangles = std::move(triangles)}}).mesh;
    for (auto& triangle : mesh.triangles) {
      for (std::uint32_t& corner : triangle) {
        if (std::exchange(last_tile[corner], tiles.size()) != tiles.size()) {
          number_in_tile[corner] = static_cast<std::uint32_t>(mesh.vertices.size());
          mesh.vertices.push_back(whole.vertices[corner]);
          mesh.normals.push_back(whole.normals[corner]);
          if (!whole.colors.empty()) mesh.colors.push_back(whole.colors[corner]);
        }
        corner = number_in_tile[corner];
      }
    }
  }
  has_all_changed_ = false;
  views_.clear();
  erased_.clear();
  return tiles;
}

}  // namespace saccade::detail
