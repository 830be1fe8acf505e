// Erases what has left. Fusion alone would take as much weight as the thing had gathered, and a
// near reading weighs ten times as much as the far ones that see through its place.
#pragma once

#include <span>

#include "runtime/plan.hpp"
#include "volume/kernels/erasing.h"
#include "volume/voxel_pool.hpp"

namespace saccade::detail {

void erase_on_cpu(CpuVoxelPool& pool, std::span<const Erasure> erasures);

class GpuEraser {
 public:
  explicit GpuEraser(const GpuVoxelPool& pool);

  void erase(std::span<const Erasure> erasures);

 private:
  const GpuVoxelPool& pool_;
  EraseParams params_{};
  Rows rows_;
  Buffer<EraseParams> params_buffer_{pool_.stream()};
  Buffer<Erasure> erasures_{pool_.stream()};
  Plan plan_{pool_.stream()};
};

}  // namespace saccade::detail
