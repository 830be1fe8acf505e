#include "volume/cpu_volume.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <new>

#include "rgbd/conversions.hpp"
#include "saccade/error.hpp"
#include "volume/kernels/painting.h"

namespace saccade::detail {
namespace {

constexpr std::size_t kItemsInTask = 32;

/// Calls work(first, count) for runs of the indices below `size`, in any order.
template <class Work>
void for_each_run(ThreadPool& pool, std::size_t size, const Work& work) {
  pool.for_each_run(static_cast<int>(size), kItemsInTask,
                    [&](std::size_t first, std::size_t end) { work(first, end - first); });
}

}  // namespace

CpuVolume::CpuVolume(const std::shared_ptr<DeviceContext>& context, const VolumeOptions& options)
    : Volume(context, options) {
  reserve(kFirstSlot);
  std::fill_n(voxels_.data(), kBlockVoxels, 0);
}

bool CpuVolume::integrate(const DepthView& depth, const ColorView& color, const Camera& camera,
                          const Pose& world_from_camera) {
  frame_.set(context().pool(), depth, camera, options().min_depth, options().max_depth);
  open_view(&frame_.metres(), {camera, camera, world_from_camera}, kAtTheBase);
  if (!has_pixels(color)) return fuse(nullptr);
  color_.set(context().pool(), color, make_color_request(color, camera, usual_ratio(camera), {}),
             frame_.metres());
  return fuse(&color_);
}

void CpuVolume::raycast(SurfaceStorage& into) {
  open_view(nullptr, {into.camera, into.camera, into.world_from_camera}, kAtTheBase);
  cast_rays(into.on_cpu);
}

std::vector<uchar> CpuVolume::shade_view(const ViewParams& sight, Point light) {
  const auto storage = surfaces().acquire(sight.ray_camera, sight.world_from_base);
  open_view(nullptr, sight, kAtTheBase);
  cast_rays(storage->on_cpu);
  const Pinhole camera = view_.request.ray_camera;
  std::vector<uchar> greys(pixel_count(camera));
  for_each_band(context().pool(), camera.height, [&](int first, int end) {
    for (int pixel = first * camera.width; pixel < end * camera.width; ++pixel) {
      greys[pixel] = shade(storage->on_cpu[pixel], ray_of_pixel(camera, pixel), light);
    }
  });
  return greys;
}

Mesh CpuVolume::mesh(MeshParts parts) {
  return mesh_on_cpu(context().pool(), list_blocks(), voxels_.data(), options().voxel_size, parts);
}

void CpuVolume::sample(std::span<const Vec3> points, std::span<FieldSample> samples) {
  update_table();
  const SampleParams request = sample_request(points.size());
  for_each_run(context().pool(), points.size(), [&](std::size_t first, std::size_t count) {
    for (std::size_t index = first; index < first + count; ++index) {
      samples[index] = std::bit_cast<FieldSample>(
          sample_at(request, table().data(), voxels_.data(), to_point(points[index])));
    }
  });
}

void CpuVolume::sample_colors(std::span<const Vec3> points, std::span<PackedColor> samples) {
  update_table();
  extend_paints();
  const SampleParams request = sample_request(points.size());
  for_each_run(context().pool(), points.size(), [&](std::size_t first, std::size_t count) {
    for (std::size_t index = first; index < first + count; ++index) {
      samples[index] = paint_at(request, table().data(), paints_.data(), to_point(points[index]));
    }
  });
}

VolumeContents CpuVolume::contents() {
  VolumeContents contents{list_blocks(), {voxels_.data(), voxels_.data() + voxel_count()}};
  if (has_color()) {
    extend_paints();
    contents.packed_colors.assign(paints_.begin(), paints_.end());
  }
  return contents;
}

void CpuVolume::restore(const VolumeContents& contents) {
  reset();
  const int slots = static_cast<int>(contents.blocks.size());
  if (slots > capacity_) reserve(capacity_for(slots));
  std::ranges::copy(contents.blocks, blocks_.begin());
  std::ranges::copy(contents.voxels, voxels_.data());
  paints_.assign(contents.packed_colors.begin(), contents.packed_colors.end());
  add_blocks(slots - kFirstSlot);
  set_has_color(!paints_.empty());
}

void CpuVolume::take(Volume& other) {
  auto& from = static_cast<CpuVolume&>(other);
  reset();
  std::swap(capacity_, from.capacity_);
  voxels_.swap(from.voxels_);
  blocks_.swap(from.blocks_);
  paints_.swap(from.paints_);
  add_blocks(from.block_count() - kFirstSlot);
  set_has_color(from.has_color());
  from.reset();
}

std::vector<Block> CpuVolume::list_blocks() const {
  return {blocks_.begin(), blocks_.begin() + block_count()};
}

void CpuVolume::open_view(const Plane* metres, const ViewParams& sight, const Motion& motion) {
  const VolumeParams request = make_request({}, sight);
  for (const Block& cell : visible_) grid_[cell_index(cell, view_.request.grid_side)] = kEmptySlot;
  visible_.clear();
  const std::size_t side = request.grid_side;
  grid_.resize(std::max(grid_.size(), side * side * side), kEmptySlot);

  placed_ = place_view(&request, motion.base_from_camera);
  view_ = {request,        placed_.corner, placed_.grid_from_camera, motion.readout, grid_.data(),
           voxels_.data(), metres};
  for (int slot = kFirstSlot; slot < block_count(); ++slot) {
    const Block cell = in_grid(placed_.corner, blocks_[slot]);
    if (is_in_view(&request, placed_.grid_from_camera, cell)) show(cell);
  }
}

bool CpuVolume::fuse(const CpuColor* color) {
  const bool fits = allocate_blocks();
  if (color != nullptr) {
    if (!has_color()) paints_.clear();
    extend_paints();
    set_has_color(true);
  }
  // A run is painted while its voxels are still in the cache.
  for_each_run(context().pool(), visible_.size(), [&](std::size_t first, std::size_t count) {
    const auto cells = std::span(visible_).subspan(first, count);
    integrate_cells(view_, cells);
    if (color != nullptr) paint_cells(view_, *color, cells, paints_.data());
  });
  return fits;
}

void CpuVolume::extend_paints() {
  paints_.reserve(std::size_t{kBlockVoxels} * capacity_);
  paints_.resize(voxel_count(), 0);
}

void CpuVolume::cast_rays(std::span<Surfel> surface) {
  bound_rays();
  const Pinhole& camera = view_.request.ray_camera;
  ray_depths_.resize(camera.width, camera.height);
  for_each_band(context().pool(), camera.height, [&](int first, int end) {
    cast_band(view_, bounds_.data(), first, end, ray_depths_);
  });
  shape_surface(context().pool(), ray_depths_, camera, surface);
}

// Pages that no block has used yet stay untouched, so spare capacity costs no memory.
void CpuVolume::reserve(int slots) {
  LargeVector<Voxel> grown;
  try {
    grown.resize(std::size_t{kBlockVoxels} * slots);
  } catch (const std::bad_alloc&) {
    throw DeviceFailure(
        fmt::format("the map could not grow to {} bytes; give it a memory budget that fits",
                    slots * kBlockBytes));
  }
  blocks_.resize(slots);
  visible_.reserve(slots);
  footprints_.reserve(slots);
  if (!voxels_.empty()) std::copy_n(voxels_.data(), voxel_count(), grown.data());
  voxels_ = std::move(grown);
  view_.voxels = voxels_.data();
  capacity_ = slots;
}

void CpuVolume::show(const Block& cell) {
  visible_.push_back(cell);
  grid_[cell_index(cell, view_.request.grid_side)] = cell.slot;
}

bool CpuVolume::allocate_blocks() {
  const int rows = divide_up(view_.request.camera.height, view_.request.allocation_stride);
  missing_by_band_.resize(band_count(rows));
  for_each_band(context().pool(), rows, [&](int first, int end) {
    std::vector<int>& missing = missing_by_band_[first / kBandRows];
    missing.clear();
    find_missing_cells(view_, first, end, missing);
  });
  missing_.clear();
  for (const auto& band : missing_by_band_)
    missing_.insert(missing_.end(), band.begin(), band.end());
  if (view_.request.may_allocate == 0) return missing_.empty();
  std::ranges::sort(missing_);
  missing_.erase(std::unique(missing_.begin(), missing_.end()), missing_.end());
  wanted_.clear();
  for (const int index : missing_) wanted_.push_back(cell_at(index, view_.request.grid_side));

  admit_nearest(wanted_, placed_);
  const int admitted = static_cast<int>(wanted_.size());
  if (block_count() + admitted > capacity_) reserve(capacity_for(block_count() + admitted));
  for (const Block& cell : wanted_) {
    blocks_[cell.slot] = in_world(placed_.corner, cell);
    show(cell);
  }
  add_blocks(admitted);
  return wanted_.size() == missing_.size();
}

void CpuVolume::bound_rays() {
  footprints_.resize(visible_.size());
  for_each_run(context().pool(), visible_.size(), [&](std::size_t first, std::size_t count) {
    for (std::size_t index = first; index < first + count; ++index) {
      footprints_[index] = block_footprint(&view_.request, view_.grid_from_camera, visible_[index]);
    }
  });
  const Pinhole& camera = view_.request.ray_camera;
  bounds_.assign(tile_count(camera), {kBeyondAnyBlock, 0});
  const int tiles_across = divide_up(camera.width, kBoundsTile);
  for (const Footprint footprint : footprints_) {
    for (int y = footprint.first_y; y <= footprint.last_y; ++y) {
      for (int x = footprint.first_x; x <= footprint.last_x; ++x) {
        RayBounds& tile = bounds_[y * tiles_across + x];
        tile = {std::min(tile.nearest, footprint.nearest),
                std::max(tile.farthest, footprint.farthest)};
      }
    }
  }
}

}  // namespace saccade::detail
