// A mesh in tiles, of which only those are made again that a frame may have changed.
#pragma once

#include <array>
#include <functional>
#include <set>
#include <vector>

#include "saccade/volume.hpp"
#include "volume/voxel_pool.hpp"

namespace saccade::detail {

/// Tell it of each change to the pool. Until the first take_changes(), it keeps nothing.
class MeshTiles {
 public:
  void on_fused(const Camera& camera, const Pose& world_from_camera);
  void on_erased(int slot);
  void on_replaced();

  /// `mesh_of` meshes those of the pool's blocks, as if there were no others.
  std::vector<MeshTile> take_changes(const VoxelPool& pool,
                                     const std::function<Mesh(std::vector<Block>)>& mesh_of);

 private:
  using Key = std::array<int, 3>;
  struct View {
    Camera camera;
    Pose camera_from_world;
  };

  [[nodiscard]] bool may_have_changed(const VoxelPool& pool, const Block& block) const;

  bool has_all_changed_ = true;
  std::vector<View> views_;
  std::set<int> erased_;  // They are slots.
  std::set<Key> shown_;   // They are the tiles that the caller has triangles of.
};

}  // namespace saccade::detail
