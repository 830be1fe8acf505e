#include "volume/volume.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "imgproc/conversions.hpp"
#include "saccade/error.hpp"

namespace saccade::detail {
namespace {

constexpr float kSmallestVoxel = 0.001F;
constexpr float kLargestVoxel = 1;
// A voxel's index in the pool must fit a signed 32-bit gather.
constexpr std::size_t kMostSlots = std::size_t{1} << 22U;
// 512 MB of grid.
constexpr int kLargestGridSide = 512;
// Differences between block coordinates must fit 32 bits too.
constexpr double kFarthestBlock = 1e9;
// 8 MB: a first view of a room at 1 cm.
constexpr int kSmallestCapacity = 4096;

const VolumeOptions& checked(const VolumeOptions& options) {
  if (std::isnan(options.voxel_size) || options.voxel_size < kSmallestVoxel ||
      options.voxel_size > kLargestVoxel) {
    throw InvalidArgument(fmt::format("voxel_size is {}; give {} to {} metres", options.voxel_size,
                                      kSmallestVoxel, kLargestVoxel));
  }
  check_depth_range(options.min_depth, options.max_depth);
  if (options.memory_budget < kBlockBytes) {
    throw InvalidArgument(fmt::format("memory_budget is {} bytes; one block of voxels takes {}",
                                      options.memory_budget, kBlockBytes));
  }
  if (options.memory_budget > kMostSlots * kBlockBytes) {
    throw LimitExceeded(fmt::format("memory_budget is {} bytes; the limit is {} (8 GiB)",
                                    options.memory_budget, kMostSlots * kBlockBytes));
  }
  return options;
}

float length(Point vector) { return std::sqrt(dot_product(vector, vector)); }

}  // namespace

Volume::Volume(std::shared_ptr<DeviceContext> context, const VolumeOptions& options)
    : context_(std::move(context)),
      options_(checked(options)),
      surfaces_(context_),
      slot_limit_(static_cast<int>(
          std::min(kFirstSlot + options.memory_budget / kBlockBytes, kMostSlots - 1))) {}

// However the camera turns, its view is no wider than its two most distant corners are apart.
int Volume::grid_side(const Camera& camera) const {
  const Pinhole pinhole = to_pinhole(camera);
  float width = length(minus(corner_ray(pinhole, 0), corner_ray(pinhole, 3)));
  for (int corner = 0; corner < 4; ++corner) {
    width = std::max(width, length(corner_ray(pinhole, corner)));
  }
  width *= options_.max_depth + kWidestBand * options_.voxel_size;
  // One more cell for the grid's alignment, and one for rounding.
  const float side = width / (kBlockSide * options_.voxel_size) + 2 * kGridMargin + 2;
  if (std::isnan(side) || side > kLargestGridSide) {
    throw LimitExceeded(fmt::format(
        "out to max_depth {} m the camera's view is {:.0f} voxels of {} m across, and the limit is "
        "{}; raise the voxel size, lower the maximum depth, or check that the camera is in pixels",
        options_.max_depth, width / options_.voxel_size, options_.voxel_size,
        (kLargestGridSide - 2 * kGridMargin - 2) * kBlockSide));
  }
  return static_cast<int>(side);
}

ViewRequest Volume::make_request(const DepthView& depth, const Camera& camera,
                                 const Camera& ray_camera, const Pose& world_from_base) const {
  const double block_size = double{options_.voxel_size} * kBlockSide;
  Pose anchor_from_base = world_from_base;
  std::array<int, 3> anchor{};
  for (int axis = 0; axis < 3; ++axis) {
    const double block = std::floor(world_from_base.translation[axis] / block_size);
    if (std::abs(block) > kFarthestBlock) {
      throw LimitExceeded(fmt::format(
          "the camera is {:.4g} m from the origin; at this voxel size the limit is {:.4g}",
          world_from_base.translation[axis], kFarthestBlock * block_size));
    }
    anchor[axis] = static_cast<int>(block);
    anchor_from_base.translation[axis] -= block * block_size;
  }
  // Four rays across the most distant block are enough to find every block on the surface.
  const double block_pixels =
      block_size * std::min(std::abs(camera.fx), std::abs(camera.fy)) / options_.max_depth;
  return {
      .anchor = {anchor[0], anchor[1], anchor[2], kEmptySlot},
      .anchor_from_base = to_rigid(anchor_from_base),
      .camera = to_pinhole(camera),
      .ray_camera = to_pinhole(ray_camera),
      .depth = format_of(depth, options_.min_depth, options_.max_depth),
      .voxel_size = options_.voxel_size,
      .grid_side = grid_side(camera),
      .allocation_stride = static_cast<int>(std::clamp(block_pixels / 4, 1.0, 4.0)),
      .block_count = block_count_,
      .first_blank_slot = block_count_,
      .may_allocate = static_cast<int>(block_count_ < slot_limit_),
  };
}

int Volume::capacity_for(int needed) const {
  return std::min(std::max(needed + needed / 2, kSmallestCapacity), slot_limit_);
}

void Volume::admit_nearest(std::vector<Block>& cells, const View& view) const {
  const std::size_t room = slot_limit_ - block_count_;
  if (cells.size() > room) {
    std::ranges::sort(cells, {}, [&](const Block& cell) {
      const Point centre = block_point(view.grid_from_camera, options_.voxel_size, cell, {4, 4, 4});
      return std::tuple(length(centre), cell.z, cell.y, cell.x);
    });
    cells.resize(room);
  }
  int slot = block_count_;
  for (Block& cell : cells) cell.slot = slot++;
}

}  // namespace saccade::detail
