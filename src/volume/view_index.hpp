// The blocks that one camera sees, as a list and as a dense index over the view's bounding box.
// The integrator and the raycaster both find their voxels through it.
#pragma once

#include <span>
#include <vector>

#include "rgbd/gpu_depth.hpp"
#include "volume/cpu_passes.hpp"
#include "volume/voxel_pool.hpp"

namespace saccade::detail {

/// For a camera whose pose is known, and is therefore the base pose itself.
inline constexpr Motion kIdentityMotion{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}}, {}, 1};

inline std::size_t cell_count(const VolumeParams& params) {
  const std::size_t side = params.grid_side;
  return side * side * side;
}

/// The inverse of cell_index().
inline Block cell_at(int index, int side) {
  return {index % side, index / side % side, index / side / side, kEmptySlot};
}

/// From where, and how far, the volume is viewed.
struct ViewParams {
  Camera camera;         ///< Defines the frustum, and took the depth frame if there is one.
  Camera ray_camera;     ///< The camera of a raycast. Its frustum lies within `camera`'s.
  Pose world_from_base;  ///< A Motion gives the camera's pose relative to this base.
  float range = 0;       ///< In metres. The view extends to this or max_depth, whichever is more.
};

/// Throws LimitExceeded if the camera's view is too large to index.
void check_view_size(const VoxelPool& pool, const Camera& camera);

/// A range that takes in the whole map from there, or else the longest that can be indexed.
float range_covering_map(const VoxelPool& pool, const Camera& camera,
                         const Pose& world_from_camera);

/// Call open() for each view, and then the integrator, the raycaster or both.
class CpuViewIndex {
 public:
  explicit CpuViewIndex(CpuVoxelPool& pool) : pool_(pool) {}

  /// `metres` is the depth frame, or null if there is none. It must outlive the view's use.
  void open(const Plane* metres, const ViewParams& view, const Motion& motion);
  /// Enters blocks that were allocated after open().
  void insert(std::span<const Block> cells);

  /// Frees the grid, which fine voxels make larger than the map. The next open() makes it again.
  void release();

  /// Valid until the pool grows.
  [[nodiscard]] CpuView view() const;
  /// Exactly the cells of the grid that are not empty.
  [[nodiscard]] std::span<const Block> visible() const { return visible_; }

 private:
  void insert(const Block& cell);

  CpuVoxelPool& pool_;
  CpuView view_{};
  LargeVector<int> grid_;
  std::vector<Block> visible_;
};

/// A plan records record_open(), then the integrator, the raycaster or both, and then
/// record_close(). Before those, a tracker or record_known_pose() must write `motion`.
/// Call prepare() before each run. The kernels of all three parts share the public members.
class GpuViewIndex {
 public:
  explicit GpuViewIndex(GpuVoxelPool& pool) : pool_(pool) {}

  void record_known_pose(Plan& plan) const;
  void record_open(Plan& plan) const;
  void record_close(Plan& plan) const;

  /// `frame` is empty if there is none. A raycast writes its surfels from `surface_offset` on.
  void prepare(const DepthView& frame, const ViewParams& view, int surface_offset = 0);

 private:
  GpuVoxelPool& pool_;

 public:
  VolumeParams params{};  ///< Each run uploads them to `params_buffer`.
  Buffer<VolumeParams> params_buffer{pool_.stream()};
  GpuDepth depth{pool_.stream()};
  Buffer<Motion> motion{pool_.stream()};
  Buffer<GridPlacement> placement{pool_.stream()};
  Buffer<BlockCounts> counts{pool_.stream()};
  Buffer<Block> visible{pool_.stream()};
  Buffer<int> grid{pool_.stream()};              ///< Empty between runs.
  Buffer<RayBounds> ray_bounds{pool_.stream()};  ///< Opening the view resets them.
};

}  // namespace saccade::detail
