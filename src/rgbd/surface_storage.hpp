// What stands behind a SurfaceMap.
#pragma once

#include <memory>
#include <vector>

#include "rgbd/kernels/depth.h"
#include "runtime/buffer.hpp"
#include "runtime/device_context.hpp"
#include "runtime/slot_pool.hpp"
#include "saccade/surface_map.hpp"

namespace saccade::detail {

class SurfaceStorage {
 public:
  static SurfaceMap publish(std::shared_ptr<const SurfaceStorage> storage) {
    return SurfaceMap(std::move(storage));
  }
  static const SurfaceStorage& of(const SurfaceMap& map) { return *map.storage_; }

  [[nodiscard]] std::vector<Surfel> host_copy() const;

  std::shared_ptr<DeviceContext> context;
  Camera camera;
  Pose world_from_camera;
  // One of the two holds the surfels, row by row.
  std::unique_ptr<Buffer<Surfel>> on_gpu;
  std::vector<Surfel> on_cpu;
};

/// Hands out storage, and takes it back once no SurfaceMap holds it.
class SurfacePool {
 public:
  explicit SurfacePool(std::shared_ptr<DeviceContext> context) : context_(std::move(context)) {}

  /// The storage has room for the camera's pixels.
  std::shared_ptr<SurfaceStorage> acquire(const Camera& camera, const Pose& world_from_camera);

 private:
  struct Slot {
    explicit Slot(const std::shared_ptr<DeviceContext>& context);

    std::shared_ptr<SurfaceStorage> store = std::make_shared<SurfaceStorage>();
  };

  std::shared_ptr<DeviceContext> context_;
  SlotPool<Slot> slots_;
};

}  // namespace saccade::detail
