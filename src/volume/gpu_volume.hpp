// The volume's parts on a GPU.
#pragma once

#include "volume/eraser.hpp"
#include "volume/integrator.hpp"
#include "volume/raycaster.hpp"
#include "volume/sampler.hpp"
#include "volume/volume.hpp"

namespace saccade::detail {

class GpuVolume final : public Volume {
 public:
  GpuVolume(const std::shared_ptr<DeviceContext>& context, const VolumeOptions& options)
      : Volume(std::make_unique<GpuVoxelPool>(context, options)) {}

  bool integrate_voxels(const DepthView& depth, const ColorView& color, const Camera& camera,
                        const Pose& world_from_camera, const Twist& readout) override {
    return integrator_.integrate(depth, color, camera, world_from_camera, readout);
  }
  void raycast(SurfaceStorage& into) override { raycaster_.raycast(into); }
  std::vector<uchar> render_grey(const ViewParams& view, Point light) override {
    return raycaster_.render_grey(view, light);
  }
  void sample(std::span<const Vec3> points, std::span<FieldSample> samples) override {
    sampler_.sample(points, samples);
  }
  void sample_colors(std::span<const Vec3> points, std::span<PackedColor> samples) override {
    sampler_.sample_colors(points, samples);
  }
  Mesh mesh(MeshParts parts, std::vector<Block> blocks) override {
    if (!mesher_) mesher_ = std::make_unique<GpuMesher>(gpu_pool_);
    return mesher_->mesh(parts, std::move(blocks));
  }
  void erase(std::span<const Erasure> erasures) override {
    if (!eraser_) eraser_ = std::make_unique<GpuEraser>(gpu_pool_);
    eraser_->erase(erasures);
  }

  // For a caller that also tracks.
  [[nodiscard]] const Stream& stream() const { return gpu_pool_.stream(); }
  [[nodiscard]] GpuViewIndex& index() { return index_; }
  [[nodiscard]] GpuIntegrator& integrator() { return integrator_; }
  [[nodiscard]] GpuRaycaster& raycaster() { return raycaster_; }

 private:
  GpuVoxelPool& gpu_pool_ = static_cast<GpuVoxelPool&>(pool());
  GpuViewIndex index_{gpu_pool_};
  GpuIntegrator integrator_{gpu_pool_, index_};
  GpuRaycaster raycaster_{gpu_pool_, index_};
  GpuSampler sampler_{gpu_pool_};
  std::unique_ptr<GpuEraser> eraser_;
  std::unique_ptr<GpuMesher> mesher_;  // Made at first use.
};

}  // namespace saccade::detail
