// What stands behind a TsdfVolume: the part that all back ends share, and what each must add.
#pragma once

#include <memory>
#include <vector>

#include "imgproc/surface_storage.hpp"
#include "saccade/volume.hpp"
#include "volume/kernels/blocks.h"

namespace saccade::detail {

inline constexpr std::size_t kBlockBytes = kBlockVoxels * sizeof(Voxel);

/// The motion of a camera whose pose is known: it is the base itself.
inline constexpr Motion kAtTheBase{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}}, {}, 1};

/// The inverse of cell_index().
inline Block cell_at(int index, int side) {
  return {index % side, index / side % side, index / side / side, kEmptySlot};
}

class Volume {
 public:
  Volume(std::shared_ptr<DeviceContext> context, const VolumeOptions& options);
  Volume(const Volume&) = delete;
  Volume& operator=(const Volume&) = delete;
  virtual ~Volume() = default;

  // These take input that has been checked.
  virtual bool integrate(const DepthView& depth, const Camera& camera,
                         const Pose& world_from_camera) = 0;
  virtual void raycast(SurfaceStorage& into) = 0;
  virtual Mesh mesh() = 0;

  /// Throws LimitExceeded if the camera's view is too large to index.
  void check_view(const Camera& camera) const { static_cast<void>(grid_side(camera)); }

  [[nodiscard]] const VolumeOptions& options() const { return options_; }
  [[nodiscard]] DeviceContext& context() const { return *context_; }
  [[nodiscard]] SurfacePool& surfaces() { return surfaces_; }
  [[nodiscard]] std::size_t memory_used() const {
    return (block_count_ - kFirstSlot) * kBlockBytes;
  }
  void reset() { block_count_ = kFirstSlot; }

 protected:
  /// Everything but the capacity. `depth` may be empty if nothing is fused.
  [[nodiscard]] ViewRequest make_request(const DepthView& depth, const Camera& camera,
                                         const Camera& ray_camera,
                                         const Pose& world_from_base) const;

  /// The slots to have when `needed` are in use: room to grow, within the budget.
  [[nodiscard]] int capacity_for(int needed) const;

  /// Of the grid cells that want a block, gives slots to those nearest the camera, as far as the
  /// budget goes, and drops the rest. The choice does not depend on their order.
  void admit_nearest(std::vector<Block>& cells, const View& view) const;

  [[nodiscard]] int slot_limit() const { return slot_limit_; }
  [[nodiscard]] int block_count() const { return block_count_; }
  void add_blocks(int count) { block_count_ += count; }

 private:
  [[nodiscard]] int grid_side(const Camera& camera) const;

  std::shared_ptr<DeviceContext> context_;
  VolumeOptions options_;
  SurfacePool surfaces_;
  int slot_limit_;
  int block_count_ = kFirstSlot;
};

}  // namespace saccade::detail
