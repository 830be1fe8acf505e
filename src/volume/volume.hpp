// What stands behind a TsdfVolume: a voxel pool, and one back end's integrator, raycaster, sampler
// and mesher. It only owns them and passes calls on.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "rgbd/color_frame.hpp"
#include "rgbd/surface_storage.hpp"
#include "volume/mesher.hpp"
#include "volume/view_index.hpp"
#include "volume/voxel_pool.hpp"

namespace saccade::detail {

class Volume {
 public:
  explicit Volume(std::unique_ptr<VoxelPool> pool)
      : pool_(std::move(pool)), surfaces_(pool_->context()) {}
  Volume(const Volume&) = delete;
  Volume& operator=(const Volume&) = delete;
  virtual ~Volume() = default;

  // These take input that has been checked. Each part's header describes its calls.
  // `readout` is the camera's motion between its first row and its last.
  virtual bool integrate(const DepthView& depth, const ColorView& color, const Camera& camera,
                         const Pose& world_from_camera, const Twist& readout) = 0;
  virtual void raycast(SurfaceStorage& into) = 0;
  virtual std::vector<uchar> render_grey(const ViewParams& view, Point light) = 0;
  virtual void sample(std::span<const Vec3> points, std::span<FieldSample> samples) = 0;
  virtual void sample_colors(std::span<const Vec3> points, std::span<PackedColor> samples) = 0;
  virtual Mesh mesh(MeshParts parts) = 0;
  /// Frees what host memory only views need.
  virtual void release_views() {}

  [[nodiscard]] VoxelPool& pool() const { return *pool_; }
  [[nodiscard]] const VolumeOptions& options() const { return pool_->options(); }
  [[nodiscard]] DeviceContext& context() const { return *pool_->context(); }
  [[nodiscard]] SurfacePool& surfaces() { return surfaces_; }

  void check_view(const Camera& camera) const { check_view_size(*pool_, camera); }
  [[nodiscard]] VolumeContents contents() { return pool_->contents(); }
  void restore(const VolumeContents& contents) { pool_->restore(contents); }
  void take(Volume& other) { pool_->take(other.pool()); }
  void reset() { pool_->reset(); }

 private:
  std::unique_ptr<VoxelPool> pool_;
  SurfacePool surfaces_;
};

/// Makes the volume of the device's back end.
std::unique_ptr<Volume> make_volume(const Device& device, const VolumeOptions& options);

}  // namespace saccade::detail
