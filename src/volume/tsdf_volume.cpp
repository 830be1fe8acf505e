// The public TsdfVolume: checks its input, and hands it to the device's back end.
#include "core/checks.hpp"
#include "saccade/error.hpp"
#include "saccade/volume.hpp"
#include "volume/cpu_volume.hpp"
#include "volume/dense_grid.hpp"
#include "volume/gpu_volume.hpp"

namespace saccade {
namespace {

template <class Sample>
std::vector<Sample> sample_in_chunks(detail::Volume& volume,
                                     void (detail::Volume::*sample)(std::span<const Vec3>,
                                                                    std::span<Sample>),
                                     std::span<const Vec3> points) {
  // A chunk's points and samples take 32 MB of a device's memory.
  constexpr std::size_t kPointsInChunk = std::size_t{1} << 20U;
  std::vector<Sample> samples(points.size());
  for (std::size_t first = 0; first < points.size(); first += kPointsInChunk) {
    const std::size_t count = std::min(kPointsInChunk, points.size() - first);
    (volume.*sample)(points.subspan(first, count), std::span(samples).subspan(first, count));
  }
  return samples;
}

// The colour of a surface that no colour frame has seen.
constexpr Rgb kUnknownColor{128, 128, 128};

/// Returns none if the volume has no colour.
std::vector<Rgb> colors_at(detail::Volume& volume, std::span<const Vec3> points) {
  if (!volume.pool().has_color()) return {};
  std::vector<Rgb> colors(points.size());
  std::ranges::transform(sample_in_chunks(volume, &detail::Volume::sample_colors, points),
                         colors.begin(), [](detail::PackedColor packed) {
                           return packed != 0 ? detail::to_rgb(packed) : kUnknownColor;
                         });
  return colors;
}

Mesh colored_mesh(detail::Volume& volume, std::vector<detail::Block> blocks) {
  Mesh mesh = volume.mesh(detail::MeshParts::all, std::move(blocks));
  mesh.colors = colors_at(volume, mesh.vertices);
  return mesh;
}

}  // namespace

std::unique_ptr<detail::Volume> detail::make_volume(const Device& device,
                                                    const VolumeOptions& options) {
  const auto& context = DeviceContext::of(device);
  if (context->gpu()) return std::make_unique<GpuVolume>(context, options);
  return std::make_unique<CpuVolume>(context, options);
}

TsdfVolume::TsdfVolume(const Device& device, const VolumeOptions& options)
    : volume_(detail::make_volume(device, options)) {}
TsdfVolume::TsdfVolume(TsdfVolume&& other) noexcept = default;
TsdfVolume& TsdfVolume::operator=(TsdfVolume&& other) noexcept = default;
TsdfVolume::~TsdfVolume() = default;

bool TsdfVolume::integrate(const DepthView& depth, const Camera& camera,
                           const Pose& world_from_camera, const ColorView& color) {
  detail::check_camera(camera);
  detail::check_depth(depth, camera, volume_->context().backend());
  detail::check_color(color, volume_->context().backend());
  return volume_->integrate(depth, color, camera,
                            detail::checked_pose(world_from_camera, "the pose"), {});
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
  const std::vector<detail::uchar> greys = volume_->render_grey(
      {camera, camera, pose, detail::range_covering_map(volume_->pool(), camera, pose)},
      detail::to_point(inverse(pose) * light.value_or(pose * Vec3{})));
  Image<Rgb> image(camera.width, camera.height);
  std::ranges::transform(greys, image.begin(), [](detail::uchar grey) {
    return Rgb{grey, grey, grey};
  });
  return image;
}

Image<Rgb> TsdfVolume::render_color(const Camera& camera, const Pose& world_from_camera) {
  const SurfaceMap surface = raycast(camera, world_from_camera);
  Image<Rgb> image(camera.width, camera.height);
  const Image<float> depth = surface.depth();
  const detail::Pinhole pinhole = detail::to_pinhole(camera);
  std::vector<Vec3> points;
  for (int pixel = 0; pixel < std::ssize(depth); ++pixel) {
    if (depth.data()[pixel] == 0) continue;
    const auto [x, y, z] = scaled(ray_of_pixel(pinhole, pixel), depth.data()[pixel]);
    points.push_back(surface.world_from_camera() * Vec3{x, y, z});
  }
  std::vector<Rgb> colors = colors_at(*volume_, points);
  colors.resize(points.size(), kUnknownColor);
  auto color = colors.begin();
  for (std::size_t pixel = 0; pixel < depth.size(); ++pixel) {
    if (depth.data()[pixel] != 0) image.data()[pixel] = *color++;
  }
  return image;
}

std::vector<FieldSample> TsdfVolume::sample(std::span<const Vec3> points) {
  return sample_in_chunks(*volume_, &detail::Volume::sample, points);
}

std::vector<std::int16_t> TsdfVolume::dense_grid(const Box& box,
                                                 const std::array<int, 3>& resolution) {
  detail::check_dense_grid(box, resolution);
  return detail::fill_dense_grid(volume_->pool(), box, resolution);
}

Mesh TsdfVolume::mesh() { return colored_mesh(*volume_, volume_->pool().list_blocks()); }

std::vector<MeshTile> TsdfVolume::changed_tiles() {
  return volume_->tiles().take_changes(volume_->pool(), [&](std::vector<detail::Block> blocks) {
    return colored_mesh(*volume_, std::move(blocks));
  });
}

OccupancyGrid TsdfVolume::occupancy(const std::optional<Box>& box) const {
  if (box) detail::check_box(*box, "the box");
  if (const detail::FreeSpace* space = volume_->free_space())
    return space->caught_up().to_grid(box);
  throw InvalidArgument("the map has no free space; make it with the option free_space");
}

PointCloud TsdfVolume::point_cloud() {
  Mesh surface = volume_->mesh(detail::MeshParts::vertices, volume_->pool().list_blocks());
  std::vector<Rgb> colors = colors_at(*volume_, surface.vertices);
  return {std::move(surface.vertices), std::move(surface.normals), std::move(colors)};
}

std::size_t TsdfVolume::memory_used() const { return volume_->pool().memory_used(); }

void TsdfVolume::reset() { volume_->reset(); }

}  // namespace saccade
