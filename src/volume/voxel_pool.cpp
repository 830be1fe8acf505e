#include "volume/voxel_pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <new>
#include <tuple>

#include "core/checks.hpp"
#include "saccade/error.hpp"
#include "volume/kernels/samples.h"

namespace saccade::detail {
namespace {

// The range of voxel sizes, in metres.
constexpr float kMinVoxelSize = 0.001F;
constexpr float kMaxVoxelSize = 1;
// A voxel's index in the pool must fit a signed 32-bit gather.
constexpr std::size_t kMaxSlots = std::size_t{1} << 22U;
// The slots of the first allocation: 8 MB, which holds a first view of a room at 1 cm.
constexpr int kMinCapacity = 4096;
// The range, in voxels, of the truncation distance that follows the sensor's noise.
constexpr float kMinAdaptiveTruncation = 3;
constexpr float kMaxAdaptiveTruncation = 8;
// The limit, in voxels, on a truncation distance that the options fix.
constexpr float kMaxFixedTruncation = 128;

TruncationBand truncation_of(const VolumeOptions& options) {
  const float size = options.voxel_size;
  if (options.truncation == 0) {
    return {kMinAdaptiveTruncation * size, kMaxAdaptiveTruncation * size,
            kUnitsInBand / kMaxAdaptiveTruncation, 1};
  }
  const float voxels = options.truncation / size;
  return {options.truncation, options.truncation, kUnitsInBand / voxels,
          static_cast<int>(std::ceil(voxels / kBlockSide))};
}

int slots_in_budget(const VolumeOptions& options) {
  return static_cast<int>(
      std::min(kFirstSlot + options.memory_budget / kBlockBytes, kMaxSlots - 1));
}

}  // namespace

const VolumeOptions& check_volume_options(const VolumeOptions& options) {
  if (std::isnan(options.voxel_size) || options.voxel_size < kMinVoxelSize ||
      options.voxel_size > kMaxVoxelSize) {
    throw InvalidArgument(fmt::format("voxel_size is {}; give {} to {} metres", options.voxel_size,
                                      kMinVoxelSize, kMaxVoxelSize));
  }
  check_depth_range(options.min_depth, options.max_depth);
  if (options.memory_budget < kBlockBytes) {
    throw InvalidArgument(fmt::format("memory_budget is {} bytes; one block of voxels takes {}",
                                      options.memory_budget, kBlockBytes));
  }
  if (options.memory_budget > kMaxSlots * kBlockBytes) {
    throw LimitExceeded(fmt::format("memory_budget is {} bytes; the limit is {} (8 GiB)",
                                    options.memory_budget, kMaxSlots * kBlockBytes));
  }
  // A little over each limit, so that rounding does not refuse the limit itself.
  const float voxels = options.truncation / options.voxel_size;
  if (std::isnan(voxels) || (voxels != 0 && voxels < 0.999F) ||
      voxels > kMaxFixedTruncation + 0.001F) {
    throw InvalidArgument(
        fmt::format("the truncation (mu) is {} m; with voxels of {:.4g} m give {:.4g} to {:.4g}",
                    options.truncation, options.voxel_size, options.voxel_size,
                    options.voxel_size * kMaxFixedTruncation));
  }
  if (options.bounds) check_box(*options.bounds, "the volume's box");
  return options;
}

VoxelPool::VoxelPool(std::shared_ptr<DeviceContext> context, const VolumeOptions& options)
    : context_(std::move(context)),
      options_(check_volume_options(options)),
      truncation_(truncation_of(options)),
      slot_limit_(slots_in_budget(options)) {}

void VoxelPool::widen_truncation(float metres) {
  truncation_ = truncation_of(options_);
  truncation_.min_width = std::min(truncation_.min_width + metres, truncation_.max_width);
}

void VoxelPool::limit_growth(std::size_t bytes, bool with_color) {
  const std::size_t blocks = bytes / (kBlockBytes * (with_color || has_color_ ? 2 : 1));
  slot_limit_ =
      static_cast<int>(std::min<std::size_t>(block_count_ + blocks, slots_in_budget(options_)));
}

void VoxelPool::grow_to_fit(int slots) {
  if (std::min(slots, slot_limit_) <= capacity_) return;
  const int grown = std::min(std::max(slots + slots / 2, kMinCapacity), slot_limit_);
  reallocate(grown);
  capacity_ = grown;
}

void VoxelPool::assign_slots(std::vector<Block>& cells, const GridPlacement& placement) const {
  const std::size_t free_slots = slot_limit_ - block_count_;
  if (cells.size() > free_slots) {
    std::ranges::sort(cells, {}, [&](const Block& cell) {
      const Point centre =
          block_point(placement.grid_from_camera, options_.voxel_size, cell, {4, 4, 4});
      return std::tuple(std::sqrt(dot_product(centre, centre)), cell.z, cell.y, cell.x);
    });
    cells.resize(free_slots);
  }
  int slot = block_count_;
  for (Block& cell : cells) cell.slot = slot++;
}

void VoxelPool::enable_color() {
  if (!has_color_) clear_colors();
  has_color_ = true;
}

void VoxelPool::reset() {
  has_color_ = false;
  block_count_ = kFirstSlot;
  blocks_in_table_ = 0;
}

void VoxelPool::reset_to(int slots, bool with_color) {
  slot_limit_ = std::max(slot_limit_, slots);
  grow_to_fit(slots);
  reset();
  if (with_color) enable_color();
  block_count_ = slots;
}

const std::vector<Block>& VoxelPool::hash_table() {
  if (blocks_in_table_ == block_count_) return table_;
  const std::vector<Block> blocks = list_blocks();
  if (blocks_in_table_ == 0 || table_.size() < 2 * blocks.size()) {
    blocks_in_table_ = 0;
    table_.assign(std::bit_ceil(2 * blocks.size()), Block{});
  }
  const int mask = static_cast<int>(table_.size()) - 1;
  for (const Block& block : std::span(blocks).subspan(std::max(blocks_in_table_, kFirstSlot))) {
    table_[find_hash_entry(table_.data(), mask, block.x, block.y, block.z)] = block;
  }
  blocks_in_table_ = block_count_;
  ++table_version_;
  return table_;
}

PackedColor* CpuVoxelPool::colors() {
  const std::size_t room = std::size_t{kBlockVoxels} * capacity();
  if (const std::size_t kept = colors_.size(); colors_.capacity() < room) {
    regrow(colors_, room, kept);
    colors_.resize(kept);
  }
  colors_.resize(voxel_count(), 0);
  return colors_.data();
}

std::vector<Block> CpuVoxelPool::list_blocks() const {
  return {blocks_.begin(), blocks_.begin() + block_count()};
}

VolumeContents CpuVoxelPool::contents() {
  VolumeContents contents{list_blocks(), {voxels(), voxels() + voxel_count()}};
  if (has_color()) {
    const PackedColor* first = colors();
    contents.packed_colors.assign(first, first + voxel_count());
  }
  return contents;
}

void CpuVoxelPool::restore(const VolumeContents& contents) {
  // Emptied first, so that growth copies no old voxels.
  reset();
  reset_to(static_cast<int>(contents.blocks.size()), !contents.packed_colors.empty());
  std::ranges::copy(contents.blocks, blocks_.begin());
  std::ranges::copy(contents.voxels, voxels_.data());
  colors_.assign(contents.packed_colors.begin(), contents.packed_colors.end());
}

void CpuVoxelPool::take(VoxelPool& other) {
  auto& from = static_cast<CpuVoxelPool&>(other);
  swap_capacity(from);
  blocks_.swap(from.blocks_);
  voxels_.swap(from.voxels_);
  reset_to(from.block_count(), from.has_color());
  // Last, since reset_to() clears the colours.
  colors_.swap(from.colors_);
  from.reset();
}

// Pages that no block has used yet stay untouched, so spare capacity costs no memory.
void CpuVoxelPool::reallocate(int slots) {
  try {
    blocks_.resize(slots);
    regrow(voxels_, std::size_t{kBlockVoxels} * slots, voxel_count());
  } catch (const std::bad_alloc&) {
    throw DeviceFailure(
        fmt::format("the map could not grow to {} bytes; give it a memory budget that fits",
                    slots * kBlockBytes));
  }
}

GpuVoxelPool::GpuVoxelPool(const std::shared_ptr<DeviceContext>& context,
                           const VolumeOptions& options)
    : VoxelPool(context, options), stream_(context->gpu()) {
  voxels_.fill_bytes(0);
}

std::vector<Block> GpuVoxelPool::list_blocks() const { return blocks_.read(block_count()); }

const Voxel* GpuVoxelPool::host_voxels(std::vector<Voxel>& staging) const {
  staging = voxels_.read(voxel_count());
  return staging.data();
}

VolumeContents GpuVoxelPool::contents() {
  return {list_blocks(), voxels_.read(voxel_count()),
          colors_.read(has_color() ? voxel_count() : 0)};
}

void GpuVoxelPool::restore(const VolumeContents& contents) {
  reset_to(static_cast<int>(contents.blocks.size()), !contents.packed_colors.empty());
  blocks_.write(contents.blocks);
  voxels_.write(contents.voxels);
  colors_.write(contents.packed_colors);
}

// Plans are bound to the buffers, and a copy costs less than binding them all anew.
void GpuVoxelPool::take(VoxelPool& other) {
  auto& from = static_cast<GpuVoxelPool&>(other);
  reset_to(from.block_count(), from.has_color());
  blocks_.copy_from(from.blocks_, block_count());
  voxels_.copy_from(from.voxels_, voxel_count());
  colors_.copy_from(from.colors_, has_color() ? voxel_count() : 0);
  from.reset();
}

void GpuVoxelPool::reallocate(int slots) {
  voxels_.grow(std::size_t{kBlockVoxels} * slots, voxel_count());
  if (has_color()) colors_.grow(voxels_.size(), voxel_count());
  blocks_.grow(slots, block_count());
}

void GpuVoxelPool::clear_colors() {
  colors_.grow(voxels_.size());
  colors_.fill_bytes(0);
}

}  // namespace saccade::detail
