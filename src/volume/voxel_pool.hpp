// The map's data: blocks of TSDF voxels and their colours. The integrator, the raycaster, the
// sampler and the mesher act on it.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "rgbd/kernels/color.h"
#include "runtime/buffer.hpp"
#include "runtime/cpu/large_vector.hpp"
#include "runtime/device_context.hpp"
#include "saccade/volume.hpp"
#include "volume/kernels/blocks.h"

namespace saccade::detail {

inline constexpr std::size_t kBlockBytes = kBlockVoxels * sizeof(Voxel);

/// The stored distance at the edge of the widest truncation band. It divides by that band's 8
/// voxels.
inline constexpr float kUnitsInBand = 32760;

/// The blocks or points in one task of the CPU's threads.
inline constexpr int kItemsInTask = 32;

/// Throws if an option is out of range. Returns its argument.
const VolumeOptions& check_volume_options(const VolumeOptions& options);

/// Everything that has been fused, by slot, the empty one included.
struct VolumeContents {
  std::vector<Block> blocks;
  std::vector<Voxel> voxels;
  std::vector<PackedColor> packed_colors;  ///< Empty if there is no colour.
};

/// The bookkeeping that both back ends share. Slots are used in order, and only reset() frees them.
/// To add blocks, call grow_to_fit(), write them to the next slots, and then call add_blocks().
class VoxelPool {
 public:
  VoxelPool(std::shared_ptr<DeviceContext> context, const VolumeOptions& options);
  VoxelPool(const VoxelPool&) = delete;
  VoxelPool& operator=(const VoxelPool&) = delete;
  virtual ~VoxelPool() = default;

  [[nodiscard]] const std::shared_ptr<DeviceContext>& context() const { return context_; }
  [[nodiscard]] ThreadPool& threads() const { return context_->pool(); }
  [[nodiscard]] const VolumeOptions& options() const { return options_; }
  [[nodiscard]] const TruncationBand& truncation() const { return truncation_; }
  /// Widens the band of later readings by so many metres, for a sensor that is noisier than
  /// depth_noise(). Its greatest width stays.
  void widen_truncation(float metres);

  // The slots that are in use, that have memory, and that the budget allows. Each count includes
  // the empty slot.
  [[nodiscard]] int block_count() const { return block_count_; }
  [[nodiscard]] int capacity() const { return std::min(capacity_, slot_limit_); }
  [[nodiscard]] int slot_limit() const { return slot_limit_; }

  [[nodiscard]] std::size_t voxel_count() const { return std::size_t{kBlockVoxels} * block_count_; }
  [[nodiscard]] std::size_t memory_used() const {
    return (block_count_ - kFirstSlot) * kBlockBytes;
  }
  [[nodiscard]] bool has_color() const { return has_color_; }

  /// The bytes of the voxels and their colour.
  [[nodiscard]] std::size_t memory_held() const { return memory_used() * (has_color_ ? 2 : 1); }
  /// Lets memory_held() rise by at most this much, until the next call. The budget holds too.
  void limit_growth(std::size_t bytes, bool with_color);

  /// Makes room for that many slots and some to spare, as far as the budget allows.
  void grow_to_fit(int slots);
  /// Gives the next slots to the grid cells nearest the camera, as far as the budget allows, and
  /// drops the other cells. Which are kept does not depend on their order.
  void assign_slots(std::vector<Block>& cells, const GridPlacement& placement) const;
  void add_blocks(int count) { block_count_ += count; }
  /// Starts to store colour, with none in any voxel, unless it is stored already.
  void enable_color();
  /// Empties the pool, but keeps its memory.
  void reset();

  /// The blocks by slot, the empty one included.
  [[nodiscard]] virtual std::vector<Block> list_blocks() const = 0;
  /// The voxels in host memory, which is `staging` if they have to be copied there.
  virtual const Voxel* host_voxels(std::vector<Voxel>& staging) const = 0;
  /// The spatial hash of the blocks, for find_hash_entry(). The call first enters any new ones.
  const std::vector<Block>& hash_table();
  /// Changes whenever hash_table() has changed the table.
  [[nodiscard]] std::size_t hash_table_version() const { return table_version_; }

  [[nodiscard]] virtual VolumeContents contents() = 0;
  /// Replaces everything. The contents must fit the budget, and have this pool's units.
  virtual void restore(const VolumeContents& contents) = 0;
  /// The same, from a pool on the same device, which is left empty.
  virtual void take(VoxelPool& other) = 0;

 protected:
  /// Empties the pool, and then counts that many slots as used. The caller fills them.
  void reset_to(int slots, bool with_color);
  void swap_capacity(VoxelPool& other) { std::swap(capacity_, other.capacity_); }

 private:
  /// Keeps the slots in use.
  virtual void reallocate(int slots) = 0;
  virtual void clear_colors() = 0;

  std::shared_ptr<DeviceContext> context_;
  VolumeOptions options_;
  TruncationBand truncation_;
  int block_count_ = kFirstSlot;
  int capacity_ = kFirstSlot;
  int slot_limit_;
  bool has_color_ = false;
  std::vector<Block> table_;
  int blocks_in_table_ = 0;
  std::size_t table_version_ = 0;
};

class CpuVoxelPool final : public VoxelPool {
 public:
  using VoxelPool::VoxelPool;

  // Growth moves all three arrays.
  [[nodiscard]] Block* blocks() { return blocks_.data(); }
  [[nodiscard]] Voxel* voxels() { return voxels_.data(); }
  /// Only if has_color(). The call first extends the array over any new blocks.
  [[nodiscard]] PackedColor* colors();

  [[nodiscard]] std::vector<Block> list_blocks() const override;
  const Voxel* host_voxels(std::vector<Voxel>& /*staging*/) const override {
    return voxels_.data();
  }
  [[nodiscard]] VolumeContents contents() override;
  void restore(const VolumeContents& contents) override;
  void take(VoxelPool& other) override;

 private:
  void reallocate(int slots) override;
  void clear_colors() override { colors_.clear(); }

  std::vector<Block> blocks_ = std::vector<Block>(kFirstSlot);
  LargeVector<Voxel> voxels_ = LargeVector<Voxel>(kBlockVoxels, 0);
  LargeVector<PackedColor> colors_;
};

class GpuVoxelPool final : public VoxelPool {
 public:
  GpuVoxelPool(const std::shared_ptr<DeviceContext>& context, const VolumeOptions& options);

  /// The stream of all work on this pool.
  [[nodiscard]] const Stream& stream() const { return stream_; }
  [[nodiscard]] Buffer<Block>& blocks() { return blocks_; }
  [[nodiscard]] const Buffer<Voxel>& voxels() const { return voxels_; }
  /// If has_color(), it is as long as voxels(), and 0 past the slots in use.
  [[nodiscard]] const Buffer<PackedColor>& colors() const { return colors_; }

  [[nodiscard]] std::vector<Block> list_blocks() const override;
  const Voxel* host_voxels(std::vector<Voxel>& staging) const override;
  [[nodiscard]] VolumeContents contents() override;
  void restore(const VolumeContents& contents) override;
  void take(VoxelPool& other) override;

 private:
  void reallocate(int slots) override;
  void clear_colors() override;

  Stream stream_;
  Buffer<Block> blocks_{stream_, 1, NewRoom::zeroed};
  Buffer<Voxel> voxels_{stream_, kBlockVoxels};
  Buffer<PackedColor> colors_{stream_, 1, NewRoom::zeroed};
};

}  // namespace saccade::detail
