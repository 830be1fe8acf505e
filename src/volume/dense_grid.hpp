// The sparse map resampled to a dense box. It is an export, so it is made on the host.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/cpu/thread_pool.hpp"
#include "saccade/geometry.hpp"
#include "volume/kernels/samples.h"

namespace saccade::detail {

struct HostMap {
  std::span<const Block> table;
  const Voxel* voxels = nullptr;
  float voxel_size = 0;
  float units_in_band = 0;
};

/// See TsdfVolume::dense_grid().
std::vector<std::int16_t> fill_dense_grid(ThreadPool& pool, const HostMap& map, const Box& box,
                                          const std::array<int, 3>& resolution);

}  // namespace saccade::detail
