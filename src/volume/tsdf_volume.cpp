// The public TsdfVolume: checks its input, and hands it to the device's back end.
#include "core/checks.hpp"
#include "saccade/error.hpp"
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
  auto storage = volume_->surfaces().acquire(detail::undistorted(camera),
                                             detail::checked_pose(world_from_camera, "the pose"));
  volume_->raycast(*storage);
  return detail::SurfaceStorage::publish(std::move(storage));
}

Image<Rgb> TsdfVolume::render(const Camera& camera, const Pose& world_from_camera,
                              const std::optional<Vec3>& light) {
  detail::check_camera(camera);
  const Pose pose = detail::checked_pose(world_from_camera, "the viewpoint");
  if (light && !std::isfinite(light->x + light->y + light->z)) {
    throw InvalidArgument("the light's place is not finite");
  }
  return volume_->render(camera, pose, light.value_or(pose * Vec3{}));
}

std::vector<FieldSample> TsdfVolume::sample(std::span<const Vec3> points) {
  // 32 MB of a device's memory.
  constexpr std::size_t kPointsAtOnce = std::size_t{1} << 20U;
  std::vector<FieldSample> samples(points.size());
  for (std::size_t first = 0; first < points.size(); first += kPointsAtOnce) {
    const std::size_t count = std::min(kPointsAtOnce, points.size() - first);
    volume_->sample(points.subspan(first, count), std::span(samples).subspan(first, count));
  }
  return samples;
}

std::vector<std::int16_t> TsdfVolume::dense_grid(const Box& box,
                                                 const std::array<int, 3>& resolution) {
  detail::check_dense_grid(box, resolution);
  return volume_->dense_grid(box, resolution);
}

Mesh TsdfVolume::mesh() { return volume_->mesh(detail::MeshParts::all); }

PointCloud TsdfVolume::point_cloud() {
  Mesh surface = volume_->mesh(detail::MeshParts::vertices);
  return {std::move(surface.vertices), std::move(surface.normals)};
}

std::size_t TsdfVolume::memory_used() const { return volume_->memory_used(); }

void TsdfVolume::reset() { volume_->reset(); }

}  // namespace saccade
