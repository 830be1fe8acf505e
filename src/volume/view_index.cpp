#include "volume/view_index.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "saccade/error.hpp"
#include "volume/kernels/fusion.h"

namespace saccade::detail {

extern const Program kVolumeProgram;

namespace {

// In cells, which makes 512 MB of grid.
constexpr int kMaxGridSide = 512;
// Cells along a side beyond the view's width: both margins, one for alignment, one for rounding.
constexpr int kSpareCells = 2 * kGridMargin + 2;
// Differences between block coordinates must fit 32 bits.
constexpr double kMaxBlockCoordinate = 1e9;

constexpr int kBlocksInTask = 512;
constexpr Shape kOverBlocks{64, 256};
constexpr BlockCounts kNoBlocks{};

float length(Point vector) { return std::sqrt(dot_product(vector, vector)); }

// The diameter of the frustum out to z = 1, which bounds its width however the camera turns.
float view_width(const Camera& camera) {
  const Pinhole pinhole = to_pinhole(camera);
  float width = length(minus(corner_ray(pinhole, 0), corner_ray(pinhole, 3)));
  for (int corner = 0; corner < 4; ++corner) {
    width = std::max(width, length(corner_ray(pinhole, corner)));
  }
  return width;
}

int grid_side(const VoxelPool& pool, const Camera& camera, float range) {
  const float voxel_size = pool.options().voxel_size;
  const float width = view_width(camera) * (range + pool.truncation().max_width);
  const float side = width / (kBlockSide * voxel_size) + kSpareCells;
  if (std::isnan(side) || side > kMaxGridSide) {
    throw LimitExceeded(fmt::format(
        "out to max_depth {} m the camera's view is {:.0f} voxels of {} m across, and the limit is "
        "{}; raise the voxel size, lower the maximum depth, or check that the camera is in pixels",
        range, width / voxel_size, voxel_size, (kMaxGridSide - kSpareCells) * kBlockSide));
  }
  return static_cast<int>(side);
}

Extent bounds_from_anchor(const VolumeOptions& options, const std::array<int, 3>& anchor) {
  // In voxels. It is beyond any view, and far from overflow.
  constexpr int kFar = 1 << 29;
  Extent extent{{-kFar, -kFar, -kFar}, {kFar, kFar, kFar}};
  if (!options.bounds) return extent;
  const auto [low, high] = std::bit_cast<std::array<std::array<float, 3>, 2>>(*options.bounds);
  for (int axis = 0; axis < 3; ++axis) {
    const auto first_voxel_after = [&](double metres) {
      const double voxel = std::ceil(metres / options.voxel_size - 0.5);
      return static_cast<int>(
          std::clamp<double>(voxel - double{kBlockSide} * anchor[axis], -kFar, kFar));
    };
    extent.first[axis] = first_voxel_after(low[axis]);
    extent.end[axis] = first_voxel_after(high[axis]);
  }
  return extent;
}

VolumeParams make_volume_params(const VoxelPool& pool, const DepthView& depth,
                                const ViewParams& view) {
  const VolumeOptions& options = pool.options();
  const Camera& camera = view.camera;
  const Pose& world_from_base = view.world_from_base;
  const float range = std::max(view.range, options.max_depth);
  const double block_size = double{options.voxel_size} * kBlockSide;
  Pose anchor_from_base = world_from_base;
  std::array<int, 3> anchor{};
  for (int axis = 0; axis < 3; ++axis) {
    const double block = std::floor(world_from_base.translation[axis] / block_size);
    if (std::abs(block) > kMaxBlockCoordinate) {
      throw LimitExceeded(fmt::format(
          "the camera is {:.4g} m from the origin; at this voxel size the limit is {:.4g}",
          world_from_base.translation[axis], kMaxBlockCoordinate * block_size));
    }
    anchor[axis] = static_cast<int>(block);
    anchor_from_base.translation[axis] -= block * block_size;
  }
  // Four rays across the most distant block are enough to find every block on the surface.
  const double block_pixels =
      block_size * std::min(std::abs(camera.fx), std::abs(camera.fy)) / options.max_depth;
  return {
      .anchor = {anchor[0], anchor[1], anchor[2], kEmptySlot},
      .anchor_from_base = to_rigid(anchor_from_base),
      .camera = to_pinhole(camera),
      .ray_camera = to_pinhole(view.ray_camera),
      .depth = uploaded_format(depth, camera, options.min_depth, range),
      .truncation = pool.truncation(),
      .bounds = bounds_from_anchor(options, anchor),
      .voxel_size = options.voxel_size,
      .grid_side = grid_side(pool, camera, range),
      .allocation_stride = static_cast<int>(std::clamp(block_pixels / 4, 1.0, 4.0)),
      .block_count = pool.block_count(),
      .first_uninitialized_slot = pool.block_count(),
      .capacity = pool.capacity(),
      .may_allocate = static_cast<int>(pool.block_count() < pool.slot_limit()),
      .is_bounded = static_cast<int>(options.bounds.has_value()),
  };
}

}  // namespace

void check_view_size(const VoxelPool& pool, const Camera& camera) {
  static_cast<void>(grid_side(pool, camera, pool.options().max_depth));
}

// The range goes up by doubling, so that the grid seldom has to grow.
float range_covering_map(const VoxelPool& pool, const Camera& camera,
                         const Pose& world_from_camera) {
  const VolumeOptions& options = pool.options();
  const Pose camera_from_world = inverse(world_from_camera);
  const float block_size = options.voxel_size * kBlockSide;
  float range = options.max_depth;
  const float longest = block_size * (kMaxGridSide - kSpareCells - 1) / view_width(camera) -
                        pool.truncation().max_width;
  const std::vector<Block> blocks = pool.list_blocks();
  for (const Block& block : std::span(blocks).subspan(kFirstSlot)) {
    const auto centre = [&](int index) { return (static_cast<float>(index) + 0.5F) * block_size; };
    const Vec3 at = camera_from_world * Vec3{centre(block.x), centre(block.y), centre(block.z)};
    while (range < std::min(at.z + block_size, longest)) range *= 2;
  }
  return std::min(range, longest);
}

void CpuViewIndex::open(const Plane* metres, const ViewParams& view, const Motion& motion) {
  const VolumeParams params = make_volume_params(pool_, {}, view);
  ThreadPool& threads = pool_.threads();
  threads.for_each_run(static_cast<int>(visible_.size()), kBlocksInTask, [&](int first, int end) {
    for (const Block& cell : std::span(visible_).subspan(first, end - first)) {
      // An open() that failed may have left cells that are not in the grid.
      if (cell.slot != kEmptySlot) grid_[cell_index(cell, view_.params.grid_side)] = kEmptySlot;
    }
  });
  visible_.clear();
  visible_.reserve(pool_.capacity());
  grid_.resize(std::max(grid_.size(), cell_count(params)), kEmptySlot);

  const auto [corner, grid_from_camera] = place_grid(&params, motion.base_from_camera);
  view_ = {params, corner, grid_from_camera, motion.readout, grid_.data(), nullptr, metres};
  const Block* blocks = pool_.blocks() + kFirstSlot;
  visible_.resize(params.block_count - kFirstSlot);
  threads.for_each_run(static_cast<int>(visible_.size()), kBlocksInTask, [&](int first, int end) {
    for (int index = first; index < end; ++index) {
      Block& cell = visible_[index] = in_grid(view_.corner, blocks[index]);
      if (is_in_frustum(&params, view_.grid_from_camera, cell)) {
        grid_[cell_index(cell, params.grid_side)] = cell.slot;
      } else {
        cell.slot = kEmptySlot;
      }
    }
  });
  std::erase_if(visible_, [](const Block& cell) { return cell.slot == kEmptySlot; });
}

void CpuViewIndex::release() {
  visible_.clear();
  grid_ = {};
  grid_.shrink_to_fit();
}

void CpuViewIndex::insert(std::span<const Block> cells) {
  visible_.reserve(pool_.capacity());
  for (const Block& cell : cells) insert(cell);
}

void CpuViewIndex::insert(const Block& cell) {
  visible_.push_back(cell);
  grid_[cell_index(cell, view_.params.grid_side)] = cell.slot;
}

CpuView CpuViewIndex::view() const {
  CpuView view = view_;
  view.voxels = pool_.voxels();
  return view;
}

void GpuViewIndex::record_known_pose(Plan& plan) const { plan.upload(motion, &kIdentityMotion); }

void GpuViewIndex::record_open(Plan& plan) const {
  plan.upload(params_buffer, &params);
  plan.upload(counts, &kNoBlocks);
  plan.launch_looping(SACCADE_KERNEL(kVolumeProgram, open_view), kOverBlocks, params_buffer, motion,
                      pool_.blocks(), placement, counts, grid, visible, ray_bounds);
}

void GpuViewIndex::record_close(Plan& plan) const {
  plan.launch_looping(SACCADE_KERNEL(kVolumeProgram, close_view), kOverBlocks, params_buffer,
                      counts, visible, grid);
}

void GpuViewIndex::prepare(const DepthView& frame, const ViewParams& view, int surface_offset) {
  params = make_volume_params(pool_, frame, view);
  params.surface_offset = surface_offset;
  if (frame.data() != nullptr) {
    depth.set(frame, view.camera, pool_.options().min_depth, pool_.options().max_depth);
  }
  visible.grow(params.capacity);
  if (grid.grow(cell_count(params))) grid.fill_bytes(kEmptySlot);
  ray_bounds.grow(tile_count(params.ray_camera));
}

}  // namespace saccade::detail
