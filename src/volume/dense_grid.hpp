// The sparse map resampled to a dense box. It is an export, so it is made on the host.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "saccade/geometry.hpp"
#include "volume/voxel_pool.hpp"

namespace saccade::detail {

/// See TsdfVolume::dense_grid().
std::vector<std::int16_t> fill_dense_grid(VoxelPool& pool, const Box& box,
                                          const std::array<int, 3>& resolution);

}  // namespace saccade::detail
