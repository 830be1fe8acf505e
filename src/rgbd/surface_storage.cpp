#include "rgbd/surface_storage.hpp"

#include <algorithm>

#include "rgbd/conversions.hpp"

namespace saccade {
namespace detail {

std::vector<Surfel> SurfaceStorage::host_copy() const {
  return on_gpu ? on_gpu->read(pixel_count(camera)) : on_cpu;
}

SurfacePool::Slot::Slot(const std::shared_ptr<DeviceContext>& context) {
  store->context = context;
  if (context->gpu()) store->on_gpu = std::make_unique<Buffer<Surfel>>(Stream(context->gpu()));
}

std::shared_ptr<SurfaceStorage> SurfacePool::acquire(const Camera& camera,
                                                     const Pose& world_from_camera) {
  std::shared_ptr<SurfaceStorage> storage = slots_.acquire(context_).store;
  storage->camera = camera;
  storage->world_from_camera = world_from_camera;
  if (storage->on_gpu) {
    storage->on_gpu->grow(pixel_count(camera));
  } else {
    storage->on_cpu.resize(pixel_count(camera));
  }
  return storage;
}

}  // namespace detail

SurfaceMap::SurfaceMap(std::shared_ptr<const detail::SurfaceStorage> storage)
    : storage_(std::move(storage)) {}

const Camera& SurfaceMap::camera() const { return storage_->camera; }

const Pose& SurfaceMap::world_from_camera() const { return storage_->world_from_camera; }

Image<float> SurfaceMap::depth() const {
  Image<float> image(camera().width, camera().height);
  std::ranges::transform(storage_->host_copy(), image.begin(), &detail::Surfel::depth);
  return image;
}

Image<Vec3> SurfaceMap::normals() const {
  Image<Vec3> image(camera().width, camera().height);
  std::ranges::transform(storage_->host_copy(), image.begin(), [](const detail::Surfel& surfel) {
    return Vec3{surfel.normal.x, surfel.normal.y, surfel.normal.z};
  });
  return image;
}

}  // namespace saccade
