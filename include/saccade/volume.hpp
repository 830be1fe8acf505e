// A truncated signed distance field, fused from depth frames with known poses.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "saccade/color.hpp"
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
  /// The most bytes that voxels may take; their colour takes as many again. A full map still
  /// refines what it holds.
  std::size_t memory_budget = std::size_t{2} << 30U;
  /// KinectFusion's mu, in metres: distances are kept to this far from a surface, 1 to 128 voxels.
  /// Under 2 it leaves holes; a wide band costs memory and rounds corners. 0 gives each reading 3
  /// voxels plus its noise, and at most 8.
  float truncation = 0;
  /// If given, only the voxels whose centres are in it are fused.
  std::optional<Box> bounds = std::nullopt;
};

/// The field at one point. Unless all eight voxels around it have been seen, every number is 0.
struct FieldSample {
  /// In metres, positive in free space, and truncated. It was measured along the cameras' axes:
  /// near a surface, divide it by the gradient's length for the shortest distance.
  float distance = 0;
  Vec3 gradient;  ///< Of the distance, by the point. It points away from the surface.
  /// That of the least seen of the eight. A reading adds 1 at 3.9 m, and 400 at 0.4 m.
  float weight = 0;

  friend bool operator==(const FieldSample&, const FieldSample&) = default;
};

namespace detail {
class Volume;
}

/// A sparse map that needs no bounding box: memory follows the surface seen.
/// One thread at a time may use it.
class TsdfVolume {
 public:
  explicit TsdfVolume(const Device& device, const VolumeOptions& options = {});
  TsdfVolume(TsdfVolume&& other) noexcept;
  TsdfVolume& operator=(TsdfVolume&& other) noexcept;
  ~TsdfVolume();

  /// Fuses one frame. Returns false if its new surface did not fit in the memory budget; then
  /// only the parts that the map already held were refined.
  bool integrate(const DepthView& depth, const Camera& camera, const Pose& world_from_camera,
                 const ColorView& color = {});

  /// The nearest surface along each of the camera's rays, between min_depth and max_depth.
  [[nodiscard]] SurfaceMap raycast(const Camera& camera, const Pose& world_from_camera);

  /// The surface in grey, however far beyond max_depth it is, and black where there is none.
  /// `light` is a place in the world; by default the camera's.
  [[nodiscard]] Image<Rgb> render(const Camera& camera, const Pose& world_from_camera,
                                  const std::optional<Vec3>& light = std::nullopt);

  /// What raycast() sees, in the colours that were fused: mid-grey where the surface has none, and
  /// black where there is no surface.
  [[nodiscard]] Image<Rgb> render_color(const Camera& camera, const Pose& world_from_camera);

  /// The trilinear field at points of the world.
  [[nodiscard]] std::vector<FieldSample> sample(std::span<const Vec3> points);

  /// KFusion's dump: the box cut into cells, x fastest and then y, each with its centre's
  /// distance / truncation * 32766. Unseen cells hold 32766. A truncation of 0 counts as 8 voxels.
  [[nodiscard]] std::vector<std::int16_t> dense_grid(const Box& box,
                                                     const std::array<int, 3>& resolution);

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
