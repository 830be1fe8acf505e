// Renders the TSDF's zero crossing by ray marching, as surfels or as a Lambert-shaded picture.
// raycast() and render_grey() open a view of their own. A `light` is in the camera's frame.
#pragma once

#include <span>
#include <vector>

#include "rgbd/surface_storage.hpp"
#include "volume/view_index.hpp"

namespace saccade::detail {

class CpuRaycaster {
 public:
  CpuRaycaster(const CpuVoxelPool& pool, CpuViewIndex& index) : pool_(pool), index_(index) {}

  void raycast(SurfaceStorage& into);
  std::vector<uchar> render_grey(const ViewParams& view, Point light);

  /// If the open view has a frame, each ray starts just in front of that frame's reading.
  void raycast_open_view(std::span<Surfel> surface);
  /// The last raycast's depths, in metres.
  [[nodiscard]] const Plane& depths() const { return depths_; }

 private:
  void find_ray_bounds(const CpuView& view);

  const CpuVoxelPool& pool_;
  CpuViewIndex& index_;
  std::vector<Footprint> footprints_;
  std::vector<RayBounds> bounds_;
  Plane depths_;
  std::vector<Surfel> surface_;
};

/// For a plan that also tracks, call record() once, and then before each run the index's prepare()
/// and this class's.
class GpuRaycaster {
 public:
  GpuRaycaster(const GpuVoxelPool& pool, GpuViewIndex& index);

  void raycast(SurfaceStorage& into);
  std::vector<uchar> render_grey(const ViewParams& view, Point light);

  /// With `guided_by_frame`, each ray starts just in front of the frame's reading. `pixels` is the
  /// number of rays to expect, which sets the speed but not the result.
  void record(Plan& plan, bool guided_by_frame, const Buffer<Surfel>& surface, int pixels) const;
  void prepare() { depths_.grow(pixel_count(index_.params.ray_camera)); }
  /// The last raycast's depths, in metres.
  [[nodiscard]] const Buffer<float>& depths() const { return depths_; }

 private:
  void prepare_own_view(const ViewParams& view);

  const GpuVoxelPool& pool_;
  GpuViewIndex& index_;
  Buffer<float> depths_{pool_.stream()};
  Buffer<Surfel> surface_{pool_.stream()};
  Point light_{};
  Buffer<Point> light_buffer_{pool_.stream()};
  Buffer<uchar> greys_{pool_.stream()};
  Plan raycast_plan_{pool_.stream()};
  Plan render_plan_{pool_.stream()};
};

}  // namespace saccade::detail
