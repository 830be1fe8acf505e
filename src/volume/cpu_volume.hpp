// The volume's parts on the CPU.
#pragma once

#include "volume/eraser.hpp"
#include "volume/integrator.hpp"
#include "volume/raycaster.hpp"
#include "volume/sampler.hpp"
#include "volume/volume.hpp"

namespace saccade::detail {

class CpuVolume final : public Volume {
 public:
  CpuVolume(const std::shared_ptr<DeviceContext>& context, const VolumeOptions& options)
      : Volume(std::make_unique<CpuVoxelPool>(context, options)) {}

  bool integrate_voxels(const DepthView& depth, const ColorView& color, const Camera& camera,
                        const Pose& world_from_camera, const Twist& readout) override {
    return integrator_.integrate(depth, color, camera, world_from_camera, readout);
  }
  void raycast(SurfaceStorage& into) override { raycaster_.raycast(into); }
  std::vector<uchar> render_grey(const ViewParams& view, Point light) override {
    return raycaster_.render_grey(view, light);
  }
  void sample(std::span<const Vec3> points, std::span<FieldSample> samples) override {
    sample_on_cpu(cpu_pool_, points, samples);
  }
  void sample_colors(std::span<const Vec3> points, std::span<PackedColor> samples) override {
    sample_colors_on_cpu(cpu_pool_, points, samples);
  }
  Mesh mesh(MeshParts parts, std::vector<Block> blocks) override {
    return mesh_on_cpu(cpu_pool_, parts, std::move(blocks));
  }
  void erase(std::span<const Erasure> erasures) override { erase_on_cpu(cpu_pool_, erasures); }
  void release_views() override { index_.release(); }

  // For a caller that also tracks.
  [[nodiscard]] CpuViewIndex& index() { return index_; }
  [[nodiscard]] CpuIntegrator& integrator() { return integrator_; }
  [[nodiscard]] CpuRaycaster& raycaster() { return raycaster_; }

 private:
  CpuVoxelPool& cpu_pool_ = static_cast<CpuVoxelPool&>(pool());
  CpuViewIndex index_{cpu_pool_};
  CpuIntegrator integrator_{cpu_pool_, index_};
  CpuRaycaster raycaster_{cpu_pool_, index_};
};

}  // namespace saccade::detail
