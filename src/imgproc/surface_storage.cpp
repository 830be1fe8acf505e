#include "imgproc/surface_storage.hpp"

#include <algorithm>
#include <mutex>

#include "imgproc/conversions.hpp"

namespace saccade {
namespace detail {

std::vector<Surfel> SurfaceStorage::host_copy() const {
  return on_gpu ? on_gpu->read(pixel_count(camera)) : on_cpu;
}

// One spare is enough for a loop that replaces its last result with the next. Any thread may
// drop a SurfaceMap.
struct SurfacePool::Shelf {
  std::unique_ptr<SurfaceStorage> exchange(std::unique_ptr<SurfaceStorage> storage) {
    const std::lock_guard lock(mutex);
    spare.swap(storage);
    return storage;
  }

  std::mutex mutex;
  std::unique_ptr<SurfaceStorage> spare;
};

std::shared_ptr<SurfaceStorage> SurfacePool::acquire(const Camera& camera,
                                                     const Pose& world_from_camera) {
  if (!shelf_) shelf_ = std::make_shared<Shelf>();
  std::unique_ptr<SurfaceStorage> storage = shelf_->exchange(nullptr);
  if (!storage) {
    storage = std::make_unique<SurfaceStorage>();
    storage->context = context_;
    if (context_->gpu())
      storage->on_gpu = std::make_unique<Buffer<Surfel>>(Stream(context_->gpu()));
  }
  storage->camera = camera;
  storage->world_from_camera = world_from_camera;
  if (storage->on_gpu) {
    storage->on_gpu->grow(pixel_count(camera));
  } else {
    storage->on_cpu.resize(pixel_count(camera));
  }
  return {storage.release(), [shelf = shelf_](SurfaceStorage* returned) {
            shelf->exchange(std::unique_ptr<SurfaceStorage>(returned));
          }};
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
