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
#include "saccade/distance_field.hpp"
#include "saccade/geometry.hpp"
#include "saccade/image.hpp"
#include "saccade/surface_map.hpp"

namespace saccade {

struct VolumeOptions {
  /// A voxel's side in metres, from 0.001 to 1. Halving it resolves finer detail, and takes about
  /// four times the memory and time.
  float voxel_size = 0.01F;
  /// Readings nearer than this are ignored, and rays start there. It is in metres, from 0 to below
  /// `max_depth`. Raise it to leave out what moves with the camera, such as a robot's arm.
  float min_depth = 0.2F;
  /// Readings farther than this are ignored, and rays end there. It is in metres, above
  /// `min_depth`. Raising it maps more of a large room, from noisier readings, and takes more time
  /// and memory. The view at this depth may be up to 4,064 voxels across.
  float max_depth = 4.0F;
  /// The most bytes that the voxels may take, from 2 KiB to 8 GiB. Only what the surface needs is
  /// allocated, and their colour takes as many again. A full map takes no new surface, but still
  /// refines what it holds.
  std::size_t memory_budget = std::size_t{2} << 30U;
  /// The truncation distance (KinectFusion's mu) in metres, which must come to 1 to 128 voxels.
  /// Under 2 voxels it leaves holes; a wider band absorbs more noise, but costs memory and rounds
  /// corners. 0 gives each reading 3 voxels plus its noise, and at most 8.
  float truncation = 0;
  /// If given, only the voxels whose centres are in this box are fused, which saves memory. It is
  /// in the world's metres.
  std::optional<Box> bounds = std::nullopt;
  /// Whether to keep a coarse grid of what is free, for occupancy(). Its cells are 5 cm, or
  /// `max_depth` / 160 if that is more, and a byte each, within `memory_budget` again. It takes
  /// about 0.4 ms of one core's time a frame.
  bool free_space = false;
};

/// The part of the surface in one cube of 32 voxels a side.
struct MeshTile {
  /// It names the cube, by its place along x, y and z.
  std::array<int, 3> key{};
  /// It is empty if the surface has left the cube.
  Mesh mesh;
};

/// The TSDF at one point. Unless all eight voxels around it have been seen, every number is 0.
struct FieldSample {
  /// The truncated signed distance in metres, positive in free space. It is projective, measured
  /// along the cameras' axes: near a surface, divide it by the gradient's length for the Euclidean
  /// distance.
  float distance = 0;
  /// The distance's gradient in the world, in metres per metre. It points into free space.
  Vec3 gradient;
  /// The least fusion weight of the eight voxels, which is an inverse variance: a reading adds 1 at
  /// a depth of 3.9 m, and 400 at 0.4 m.
  float weight = 0;

  friend bool operator==(const FieldSample&, const FieldSample&) = default;
};

namespace detail {
class SlamSystem;
class Volume;
}  // namespace detail

/// A sparse TSDF in blocks of 8^3 voxels. It needs no bounding box: memory follows the surface
/// seen.
///
/// Call integrate() with each frame and its pose. The other calls may come between frames or after
/// them, and see all that was fused so far. reset() empties the map. The scene has to be still. One
/// thread at a time may use it.
class TsdfVolume {
 public:
  explicit TsdfVolume(const Device& device, const VolumeOptions& options = {});
  TsdfVolume(TsdfVolume&& other) noexcept;
  TsdfVolume& operator=(TsdfVolume&& other) noexcept;
  ~TsdfVolume();

  /// Fuses one frame. Returns false if its new surface did not all fit in the memory budget. The
  /// blocks nearest the camera then get what room is left, and those already held are still
  /// refined.
  bool integrate(const DepthView& depth, const Camera& camera, const Pose& world_from_camera,
                 const ColorView& color = {});

  /// The nearest surface along each of the camera's rays, between min_depth and max_depth.
  [[nodiscard]] SurfaceMap raycast(const Camera& camera, const Pose& world_from_camera);

  /// Draws the surface with grey diffuse shading, however far beyond max_depth it is, and black
  /// where there is none. `light` is a position in the world, by default the camera's.
  [[nodiscard]] Image<Rgb> render(const Camera& camera, const Pose& world_from_camera,
                                  const std::optional<Vec3>& light = std::nullopt);

  /// What raycast() sees, in the colours that were fused: mid-grey where the surface has none, and
  /// black where there is no surface.
  [[nodiscard]] Image<Rgb> render_color(const Camera& camera, const Pose& world_from_camera);

  /// Interpolates the TSDF trilinearly at points of the world, in metres.
  [[nodiscard]] std::vector<FieldSample> sample(std::span<const Vec3> points);

  /// Resamples the TSDF as KFusion dumps it: the box is cut into cells, x fastest and then y, each
  /// with its centre's distance / truncation * 32766. Unseen cells hold 32766. A truncation of 0
  /// counts as 8 voxels. `resolution` is 1 to 65,536 cells a side, and at most 2^31 in all.
  [[nodiscard]] std::vector<std::int16_t> dense_grid(const Box& box,
                                                     const std::array<int, 3>& resolution);

  /// The surface in world coordinates, by marching cubes, with no cracks and no repeated vertex.
  [[nodiscard]] Mesh mesh();

  /// The tiles that may have changed since the last call, or all of them at the first. Each
  /// replaces the one with its key, and all that are then held make up mesh(). Only their blocks
  /// are meshed.
  [[nodiscard]] std::vector<MeshTile> changed_tiles();

  /// What is free, occupied and unseen, in the cells that the box touches, or by default in all
  /// that has been seen. It throws InvalidArgument if the map has no free space.
  [[nodiscard]] OccupancyGrid occupancy(const std::optional<Box>& box = std::nullopt) const;

  /// The mesh's vertices and normals: a point wherever the surface passes between two voxels.
  [[nodiscard]] PointCloud point_cloud();

  /// The bytes of voxels in use, which count against the memory budget.
  [[nodiscard]] std::size_t memory_used() const;

  /// Forgets everything that was fused.
  void reset();

 private:
  friend class detail::SlamSystem;
  std::shared_ptr<detail::Volume> volume_;
};

}  // namespace saccade
