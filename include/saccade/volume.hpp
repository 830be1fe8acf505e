// A truncated signed distance field, fused from depth frames with known poses.
#pragma once

#include <cstddef>
#include <memory>

#include "saccade/device.hpp"
#include "saccade/geometry.hpp"
#include "saccade/image.hpp"
#include "saccade/surface_map.hpp"

namespace saccade {

struct VolumeOptions {
  /// A voxel's side in metres, 0.001 to 1. Halving it takes about four times the memory and time.
  float voxel_size = 0.01F;
  /// Readings nearer than this, in metres, are ignored.
  float min_depth = 0.2F;
  /// Readings farther than this, in metres, are ignored, and rays end there.
  float max_depth = 4.0F;
  /// The most bytes that voxels may take. A full map still refines what it holds.
  std::size_t memory_budget = std::size_t{2} << 30U;
};

namespace detail {
class Volume;
}

/// A sparse map with no bounding box: memory follows the surface seen.
/// One thread at a time may use it.
class TsdfVolume {
 public:
  explicit TsdfVolume(const Device& device, const VolumeOptions& options = {});
  TsdfVolume(TsdfVolume&& other) noexcept;
  TsdfVolume& operator=(TsdfVolume&& other) noexcept;
  ~TsdfVolume();

  /// Fuses one frame. Returns false if its new surface did not fit in the memory budget; then
  /// only the parts that the map already held were refined.
  bool integrate(const DepthView& depth, const Camera& camera, const Pose& world_from_camera);

  /// The nearest surface along each of the camera's rays, between min_depth and max_depth.
  [[nodiscard]] SurfaceMap raycast(const Camera& camera, const Pose& world_from_camera);

  /// The surface in world coordinates, by marching cubes, with no cracks and no repeated vertex.
  [[nodiscard]] Mesh mesh();

  /// The mesh's vertices and normals: a point wherever the surface passes between two voxels.
  [[nodiscard]] PointCloud point_cloud();

  /// The bytes of voxels in use, which count against the memory budget.
  [[nodiscard]] std::size_t memory_used() const;

  /// Forgets everything that was fused.
  void reset();

 private:
  friend class Slam;
  std::shared_ptr<detail::Volume> volume_;
};

}  // namespace saccade
