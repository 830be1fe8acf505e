#include "volume/volume.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

#include "rgbd/conversions.hpp"
#include "saccade/error.hpp"
#include "volume/dense_grid.hpp"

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
// In voxels: the band that follows the noise, and the limit on a fixed one.
constexpr float kNarrowestBand = 3;
constexpr float kWidestBand = 8;
constexpr float kWidestTruncation = 128;
// The stored distance at a band's edge, which is a whole number of units for each of 8 voxels.
constexpr float kUnitsInBand = 32760;
// One more cell for the grid's alignment, and one for rounding.
constexpr int kSpareCells = 2 * kGridMargin + 2;

Band band_of(const VolumeOptions& options) {
  const float size = options.voxel_size;
  if (options.truncation == 0) {
    return {kNarrowestBand * size, kWidestBand * size, kUnitsInBand / kWidestBand, 1};
  }
  const float voxels = options.truncation / size;
  return {options.truncation, options.truncation, kUnitsInBand / voxels,
          static_cast<int>(std::ceil(voxels / kBlockSide))};
}

float length(Point vector) { return std::sqrt(dot_product(vector, vector)); }

// At z = 1. However the camera turns, its view is no wider than its most distant corners are apart.
float view_width(const Camera& camera) {
  const Pinhole pinhole = to_pinhole(camera);
  float width = length(minus(corner_ray(pinhole, 0), corner_ray(pinhole, 3)));
  for (int corner = 0; corner < 4; ++corner) {
    width = std::max(width, length(corner_ray(pinhole, corner)));
  }
  return width;
}

}  // namespace

const VolumeOptions& check_volume_options(const VolumeOptions& options) {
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
  // A little over each limit, so that rounding does not refuse the limit itself.
  const float voxels = options.truncation / options.voxel_size;
  if (std::isnan(voxels) || (voxels != 0 && voxels < 0.999F) ||
      voxels > kWidestTruncation + 0.001F) {
    throw InvalidArgument(
        fmt::format("the truncation (mu) is {} m; with voxels of {:.4g} m give {:.4g} to {:.4g}",
                    options.truncation, options.voxel_size, options.voxel_size,
                    options.voxel_size * kWidestTruncation));
  }
  if (options.bounds) check_box(*options.bounds, "the volume's box");
  return options;
}

Volume::Volume(std::shared_ptr<DeviceContext> context, const VolumeOptions& options)
    : context_(std::move(context)),
      options_(check_volume_options(options)),
      band_(band_of(options)),
      surfaces_(context_),
      slot_limit_(static_cast<int>(
          std::min(kFirstSlot + options.memory_budget / kBlockBytes, kMostSlots - 1))) {}

int Volume::grid_side(const Camera& camera, float reach) const {
  const float width = view_width(camera) * (reach + band_.most);
  const float side = width / (kBlockSide * options_.voxel_size) + kSpareCells;
  if (std::isnan(side) || side > kLargestGridSide) {
    throw LimitExceeded(fmt::format(
        "out to max_depth {} m the camera's view is {:.0f} voxels of {} m across, and the limit is "
        "{}; raise the voxel size, lower the maximum depth, or check that the camera is in pixels",
        reach, width / options_.voxel_size, options_.voxel_size,
        (kLargestGridSide - kSpareCells) * kBlockSide));
  }
  return static_cast<int>(side);
}

Extent Volume::bounds_from_anchor(const std::array<int, 3>& anchor) const {
  // Beyond any view, and far from overflow.
  constexpr int kFar = 1 << 29;
  Extent extent{{-kFar, -kFar, -kFar}, {kFar, kFar, kFar}};
  if (!options_.bounds) return extent;
  const auto [low, high] = std::bit_cast<std::array<std::array<float, 3>, 2>>(*options_.bounds);
  for (int axis = 0; axis < 3; ++axis) {
    const auto first_voxel_after = [&](double metres) {
      const double voxel = std::ceil(metres / options_.voxel_size - 0.5);
      return static_cast<int>(
          std::clamp<double>(voxel - double{kBlockSide} * anchor[axis], -kFar, kFar));
    };
    extent.first[axis] = first_voxel_after(low[axis]);
    extent.end[axis] = first_voxel_after(high[axis]);
  }
  return extent;
}

VolumeParams Volume::make_request(const DepthView& depth, const ViewParams& sight) const {
  const Camera& camera = sight.camera;
  const Pose& world_from_base = sight.world_from_base;
  const float reach = std::max(sight.reach, options_.max_depth);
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
      .ray_camera = to_pinhole(sight.ray_camera),
      .depth = format_of(depth, camera, options_.min_depth, reach),
      .band = band_,
      .bounds = bounds_from_anchor(anchor),
      .voxel_size = options_.voxel_size,
      .grid_side = grid_side(camera, reach),
      .allocation_stride = static_cast<int>(std::clamp(block_pixels / 4, 1.0, 4.0)),
      .block_count = block_count_,
      .first_blank_slot = block_count_,
      .may_allocate = static_cast<int>(block_count_ < slot_limit_),
      .is_bounded = static_cast<int>(options_.bounds.has_value()),
  };
}

// The reach doubles until it takes in the whole map, so that the grid seldom has to grow.
Image<Rgb> Volume::render(const Camera& camera, const Pose& world_from_camera, const Vec3& light) {
  const Pose camera_from_world = inverse(world_from_camera);
  const float block_size = options_.voxel_size * kBlockSide;
  float reach = options_.max_depth;
  const float longest =
      block_size * (kLargestGridSide - kSpareCells - 1) / view_width(camera) - band_.most;
  const std::vector<Block> blocks = list_blocks();
  for (const Block& block : std::span(blocks).subspan(kFirstSlot)) {
    const auto centre = [&](int index) { return (static_cast<float>(index) + 0.5F) * block_size; };
    const Vec3 at = camera_from_world * Vec3{centre(block.x), centre(block.y), centre(block.z)};
    while (reach < std::min(at.z + block_size, longest)) reach *= 2;
  }
  const std::vector<uchar> greys =
      shade_view({camera, camera, world_from_camera, std::min(reach, longest)},
                 to_point(camera_from_world * light));
  Image<Rgb> image(camera.width, camera.height);
  std::ranges::transform(greys, image.begin(), [](uchar grey) { return Rgb{grey, grey, grey}; });
  return image;
}

std::size_t Volume::update_table() {
  if (blocks_in_table_ == block_count_) return table_version_;
  const std::vector<Block> blocks = list_blocks();
  if (blocks_in_table_ == 0 || table_.size() < 2 * blocks.size()) {
    blocks_in_table_ = 0;
    table_.assign(std::bit_ceil(2 * blocks.size()), Block{});
  }
  const int mask = static_cast<int>(table_.size()) - 1;
  for (const Block& block : std::span(blocks).subspan(std::max(blocks_in_table_, kFirstSlot))) {
    table_[table_entry(table_.data(), mask, block.x, block.y, block.z)] = block;
  }
  blocks_in_table_ = block_count_;
  return ++table_version_;
}

SampleParams Volume::sample_request(std::size_t count) const {
  return {options_.voxel_size, options_.voxel_size / band_.units_per_voxel,
          static_cast<int>(table_.size()) - 1, static_cast<int>(count)};
}

std::vector<std::int16_t> Volume::dense_grid(const Box& box, const std::array<int, 3>& resolution) {
  update_table();
  std::vector<Voxel> room;
  return fill_dense_grid(context_->pool(),
                         {table_, host_voxels(room), options_.voxel_size, kUnitsInBand}, box,
                         resolution);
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
