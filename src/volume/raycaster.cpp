#include "volume/raycaster.hpp"

#include <algorithm>

#include "rgbd/cpu_depth.hpp"
#include "volume/kernels/raycast.h"

namespace saccade::detail {

extern const Program kVolumeProgram;

namespace {

// The kernels loop over their work, so any number of groups is right; these cover a VGA frame in
// one round.
constexpr Shape kOverFootprints{512, 256};
constexpr int kRaysInGroup = 64;

}  // namespace

void CpuRaycaster::raycast(SurfaceStorage& into) {
  index_.open(nullptr, {into.camera, into.camera, into.world_from_camera}, kIdentityMotion);
  raycast_open_view(into.on_cpu);
}

std::vector<uchar> CpuRaycaster::render_grey(const ViewParams& view, Point light) {
  const Pinhole camera = to_pinhole(view.ray_camera);
  index_.open(nullptr, view, kIdentityMotion);
  surface_.resize(pixel_count(camera));
  raycast_open_view(surface_);
  std::vector<uchar> greys(pixel_count(camera));
  for_each_band(pool_.threads(), camera.height, [&](int first, int end) {
    for (int pixel = first * camera.width; pixel < end * camera.width; ++pixel) {
      greys[pixel] = lambert_grey(surface_[pixel], ray_of_pixel(camera, pixel), light);
    }
  });
  return greys;
}

void CpuRaycaster::raycast_open_view(std::span<Surfel> surface) {
  const CpuView view = index_.view();
  find_ray_bounds(view);
  const Pinhole& camera = view.params.ray_camera;
  depths_.resize(camera.width, camera.height);
  // Whole bands are too few, and too unequal in cost, to keep 16 threads busy.
  const int batches = divide_up(camera.width, kRayBatchColumns);
  pool_.threads().for_each(band_count(camera.height) * batches, [&](int task) {
    const int first = task / batches * kBandRows;
    cast_ray_batch(view, bounds_.data(), task % batches * kRayBatchColumns, first,
                   std::min(first + kBandRows, camera.height), depths_);
  });
  compute_surfels(pool_.threads(), depths_, camera, surface);
}

void CpuRaycaster::find_ray_bounds(const CpuView& view) {
  const std::span<const Block> visible = index_.visible();
  footprints_.reserve(pool_.capacity());
  footprints_.resize(visible.size());
  pool_.threads().for_each_run(
      static_cast<int>(visible.size()), kItemsInTask, [&](int first, int end) {
        for (int block = first; block < end; ++block) {
          footprints_[block] = block_footprint(&view.params, view.grid_from_camera, visible[block]);
        }
      });
  const Pinhole& camera = view.params.ray_camera;
  bounds_.assign(tile_count(camera), {kInfiniteDepth, 0});
  const int tiles_across = divide_up(camera.width, kBoundsTile);
  const auto bound_strip = [&](int top, int bottom) {
    for (const Footprint footprint : footprints_) {
      const int last_y = std::min<int>(footprint.last_y, bottom - 1);
      for (int y = std::max<int>(footprint.first_y, top); y <= last_y; ++y) {
        for (int x = footprint.first_x; x <= footprint.last_x; ++x) {
          RayBounds& tile = bounds_[y * tiles_across + x];
          tile = {std::min(tile.nearest, footprint.nearest),
                  std::max(tile.farthest, footprint.farthest)};
        }
      }
    }
  };
  // Every strip of tiles looks at all footprints, so there are only a few.
  constexpr int kStrips = 6;
  const int tiles_down = divide_up(camera.height, kBoundsTile);
  pool_.threads().for_each_run(tiles_down, divide_up(tiles_down, kStrips), bound_strip);
}

GpuRaycaster::GpuRaycaster(const GpuVoxelPool& pool, GpuViewIndex& index)
    : pool_(pool), index_(index) {
  for (Plan* plan : {&raycast_plan_, &render_plan_}) {
    index_.record_known_pose(*plan);
    index_.record_open(*plan);
    record(*plan, false, surface_, kVgaPixels);
    index_.record_close(*plan);
  }
  render_plan_.upload(light_buffer_, &light_);
  render_plan_.launch_looping(SACCADE_KERNEL(kVolumeProgram, render_lambert),
                              over_pixels(kVgaPixels), index_.params_buffer, surface_,
                              light_buffer_, greys_);
}

void GpuRaycaster::raycast(SurfaceStorage& into) {
  prepare_own_view({into.camera, into.camera, into.world_from_camera});
  raycast_plan_.run();
  into.on_gpu->copy_from(surface_, pixel_count(into.camera));
}

std::vector<uchar> GpuRaycaster::render_grey(const ViewParams& view, Point light) {
  const std::size_t pixels = pixel_count(view.ray_camera);
  prepare_own_view(view);
  light_ = light;
  greys_.grow(pixels);
  render_plan_.run();
  return greys_.read(pixels);
}

void GpuRaycaster::record(Plan& plan, bool guided_by_frame, const Buffer<Surfel>& surface,
                          int pixels) const {
  plan.launch_looping(SACCADE_KERNEL(kVolumeProgram, bound_rays), kOverFootprints,
                      index_.params_buffer, index_.placement, index_.counts, index_.visible,
                      index_.ray_bounds);
  plan.launch_looping(SACCADE_KERNEL(kVolumeProgram, cast_rays), over_pixels(pixels, kRaysInGroup),
                      index_.params_buffer, index_.motion, index_.placement, index_.counts,
                      index_.grid, pool_.voxels(), index_.ray_bounds, index_.depth.bytes(),
                      static_cast<int>(guided_by_frame), depths_);
  plan.launch_looping(SACCADE_KERNEL(kVolumeProgram, compute_normals), over_pixels(pixels),
                      index_.params_buffer, index_.motion, index_.counts, depths_, surface);
}

void GpuRaycaster::prepare_own_view(const ViewParams& view) {
  index_.prepare({}, view);
  prepare();
  surface_.grow(pixel_count(view.ray_camera));
}

}  // namespace saccade::detail
