// The volume on the CPU.
#pragma once

#include <span>

#include "rgbd/cpu_depth.hpp"
#include "runtime/cpu/large_vector.hpp"
#include "volume/cpu_view.hpp"
#include "volume/volume.hpp"

namespace saccade::detail {

class CpuVolume final : public Volume {
 public:
  CpuVolume(const std::shared_ptr<DeviceContext>& context, const VolumeOptions& options);

  bool integrate(const DepthView& depth, const ColorView& color, const Camera& camera,
                 const Pose& world_from_camera) override;
  void raycast(SurfaceStorage& into) override;
  Mesh mesh(MeshParts parts) override;
  void sample(std::span<const Vec3> points, std::span<FieldSample> samples) override;
  void sample_colors(std::span<const Vec3> points, std::span<PackedColor> samples) override;
  [[nodiscard]] VolumeContents contents() override;
  void restore(const VolumeContents& contents) override;
  void take(Volume& other) override;

  // For a caller that also tracks: open a view, then fuse, cast rays or both.

  /// `metres` is the frame, or null if nothing is to be fused.
  void open_view(const Plane* metres, const ViewParams& sight, const Motion& motion);
  /// `color` is null if the frame has none. Returns false if the map is full.
  bool fuse(const CpuColor* color);
  void cast_rays(std::span<Surfel> surface);
  /// Of the last cast_rays().
  [[nodiscard]] const Plane& ray_depths() const { return ray_depths_; }

 private:
  [[nodiscard]] std::vector<Block> list_blocks() const override;
  const Voxel* host_voxels(std::vector<Voxel>& /*room*/) const override { return voxels_.data(); }
  std::vector<uchar> shade_view(const ViewParams& sight, Point light) override;

  void reserve(int slots);
  void extend_paints();
  void show(const Block& cell);
  bool allocate_blocks();
  void bound_rays();

  int capacity_ = 0;
  LargeVector<Voxel> voxels_;
  std::vector<Block> blocks_;
  LargeVector<PackedColor> paints_;  // It may lack the newest blocks.

  CpuView view_{};
  View placed_{};
  LargeVector<int> grid_;
  std::vector<Block> visible_;  // Exactly the cells of the grid that are not empty.

  CpuDepth frame_;
  CpuColor color_;
  std::vector<std::vector<int>> missing_by_band_;
  std::vector<int> missing_;
  std::vector<Block> wanted_;
  std::vector<Footprint> footprints_;
  std::vector<RayBounds> bounds_;
  Plane ray_depths_;
};

}  // namespace saccade::detail
