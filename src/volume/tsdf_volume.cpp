// The public TsdfVolume: checks its input, and hands it to the device's back end.
#include "core/checks.hpp"
#include "saccade/volume.hpp"
#include "volume/cpu_volume.hpp"
#include "volume/gpu_volume.hpp"

namespace saccade {
namespace {

std::unique_ptr<detail::Volume> make_volume(const Device& device, const VolumeOptions& options) {
  const auto& context = detail::DeviceContext::of(device);
  if (context->gpu()) return std::make_unique<detail::GpuVolume>(context, options);
  return std::make_unique<detail::CpuVolume>(context, options);
}

}  // namespace

TsdfVolume::TsdfVolume(const Device& device, const VolumeOptions& options)
    : volume_(make_volume(device, options)) {}
TsdfVolume::TsdfVolume(TsdfVolume&& other) noexcept = default;
TsdfVolume& TsdfVolume::operator=(TsdfVolume&& other) noexcept = default;
TsdfVolume::~TsdfVolume() = default;

bool TsdfVolume::integrate(const DepthView& depth, const Camera& camera,
                           const Pose& world_from_camera) {
  detail::check_camera(camera);
  detail::check_depth(depth, camera, volume_->context().backend());
  return volume_->integrate(depth, camera, detail::checked_pose(world_from_camera, "the pose"));
}

SurfaceMap TsdfVolume::raycast(const Camera& camera, const Pose& world_from_camera) {
  detail::check_camera(camera);
  auto storage =
      volume_->surfaces().acquire(camera, detail::checked_pose(world_from_camera, "the pose"));
  volume_->raycast(*storage);
  return detail::SurfaceStorage::publish(std::move(storage));
}

Mesh TsdfVolume::mesh() { return volume_->mesh(); }

PointCloud TsdfVolume::point_cloud() {
  Mesh surface = volume_->mesh();
  return {std::move(surface.vertices), std::move(surface.normals)};
}

std::size_t TsdfVolume::memory_used() const { return volume_->memory_used(); }

void TsdfVolume::reset() { volume_->reset(); }

}  // namespace saccade
