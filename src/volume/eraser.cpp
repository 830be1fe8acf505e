#include "volume/eraser.hpp"

#include <bit>

namespace saccade::detail {

extern const Program kVolumeProgram;

void erase_on_cpu(CpuVoxelPool& pool, std::span<const Erasure> erasures) {
  PackedColor* colors = pool.has_color() ? pool.colors() : nullptr;
  for (const Erasure& erasure : erasures) {
    for (int voxel = 0; voxel < kBlockVoxels; ++voxel)
      erase_voxel(pool.voxels(), colors, colors != nullptr ? 1 : 0, erasure, voxel);
  }
}

GpuEraser::GpuEraser(const GpuVoxelPool& pool) : pool_(pool) {
  plan_.upload(params_buffer_, &params_);
  plan_.upload_rows(erasures_, &rows_);
  plan_.launch_looping(SACCADE_KERNEL(kVolumeProgram, erase_blocks), {512, kMinGroupSize},
                       params_buffer_, erasures_, pool.voxels(), pool.colors());
}

void GpuEraser::erase(std::span<const Erasure> erasures) {
  params_ = {static_cast<int>(erasures.size()), pool_.has_color() ? 1 : 0};
  rows_ = {erasures.data(), erasures.size_bytes()};
  erasures_.grow(std::bit_ceil(erasures.size()));
  plan_.run();
}

}  // namespace saccade::detail
