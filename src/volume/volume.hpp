// What stands behind a TsdfVolume: a voxel pool, any free space, and one back end's integrator,
// raycaster, sampler and mesher.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "rgbd/color_frame.hpp"
#include "rgbd/surface_storage.hpp"
#include "volume/free_space.hpp"
#include "volume/kernels/erasing.h"
#include "volume/mesh_tiles.hpp"
#include "volume/mesher.hpp"
#include "volume/view_index.hpp"
#include "volume/voxel_pool.hpp"

namespace saccade::detail {

class Volume {
 public:
  explicit Volume(std::unique_ptr<VoxelPool> pool);
  Volume(const Volume&) = delete;
  Volume& operator=(const Volume&) = delete;
  virtual ~Volume() = default;

  // These take input that has been checked. Each part's header describes its calls.
  // `readout` is the camera's motion between its first row and its last.
  bool integrate(const DepthView& depth, const ColorView& color, const Camera& camera,
                 const Pose& world_from_camera, const Twist& readout);
  /// For a caller that has fused a frame's voxels itself. The last two are as for
  /// FreeSpace::put_off(), and unused without free space.
  bool on_fused(const Camera& camera, const Pose& world_from_camera, const DepthCells& cells,
                std::span<const uchar> moving);
  /// Takes the surface out of the blocks around the last fused frame that are surely free.
  void erase_ghosts();
  virtual void raycast(SurfaceStorage& into) = 0;
  virtual std::vector<uchar> render_grey(const ViewParams& view, Point light) = 0;
  virtual void sample(std::span<const Vec3> points, std::span<FieldSample> samples) = 0;
  virtual void sample_colors(std::span<const Vec3> points, std::span<PackedColor> samples) = 0;
  /// Meshes those blocks, as if there were no others. The empty one is left out.
  virtual Mesh mesh(MeshParts parts, std::vector<Block> blocks) = 0;
  /// Frees what host memory only views need.
  virtual void release_views() {}

  [[nodiscard]] VoxelPool& pool() const { return *pool_; }
  [[nodiscard]] const VolumeOptions& options() const { return pool_->options(); }
  [[nodiscard]] DeviceContext& context() const { return *pool_->context(); }
  [[nodiscard]] SurfacePool& surfaces() { return surfaces_; }

  void check_view(const Camera& camera) const { check_view_size(*pool_, camera); }
  [[nodiscard]] VolumeContents contents() { return pool_->contents(); }
  /// A grid that is given is kept, whatever the options say.
  void restore(const VolumeContents& contents, FreeSpaceContents free_space);
  void take(Volume& other);
  void reset();

  /// It is null without one.
  [[nodiscard]] FreeSpace* free_space() { return free_space_ ? &*free_space_ : nullptr; }
  [[nodiscard]] MeshTiles& tiles() { return tiles_; }
  /// The bytes of the voxels, their colour and the free space.
  [[nodiscard]] std::size_t memory_held() const;

 private:
  virtual bool integrate_voxels(const DepthView& depth, const ColorView& color,
                                const Camera& camera, const Pose& world_from_camera,
                                const Twist& readout) = 0;
  virtual void erase(std::span<const Erasure> erasures) = 0;
  void clear_free_space();

  std::unique_ptr<VoxelPool> pool_;
  SurfacePool surfaces_;
  DepthCells cells_;
  std::optional<FreeSpace> free_space_;
  MeshTiles tiles_;
};

/// Makes the volume of the device's back end.
std::unique_ptr<Volume> make_volume(const Device& device, const VolumeOptions& options);

}  // namespace saccade::detail
