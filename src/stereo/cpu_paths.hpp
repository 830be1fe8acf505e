// The census, the costs and semi-global matching on the CPU, as kernels/paths.h describes them.
#pragma once

#include <vector>

#include "imgproc/views.hpp"
#include "runtime/cpu/large_vector.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "stereo/kernels/block_maths.h"

namespace saccade::detail {

/// Each is laid out as on a GPU.
struct AggregatedBlocks {
  std::vector<uint> census;
  std::vector<uchar> greys;
  std::vector<BlockWinner> winners;
  /// It is the only volume: the columns' paths are added up a strip at a time.
  LargeVector<uchar> row_costs;
};

/// BlockFit as a structure of arrays.
struct FitPlanes {
  std::vector<short> coarse, weight, pull, contrast;
};

void aggregate_blocks(ThreadPool& pool, const StereoParams& params, const GreyView& left,
                      const GreyView& right, AggregatedBlocks& blocks);

}  // namespace saccade::detail
