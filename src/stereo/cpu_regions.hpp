// kernels/regions.h on the CPU.
#pragma once

#include <span>
#include <vector>

#include "stereo/kernels/block_maths.h"

namespace saccade::detail {

class RegionFilter {
 public:
  /// Makes holes of the regions that score too little.
  void remove_weak(const StereoParams& params, std::span<BlockDepth> blocks);
  /// Then applies weakened() to what is left.
  void remove_remote(const StereoParams& params, std::span<BlockDepth> blocks);

 private:
  [[nodiscard]] int root_of(int run);

  std::vector<int> run_of_block_;
  std::vector<int> parents_;  // This and the next have an entry for each run of joined blocks.
  std::vector<int> scores_;
  std::vector<int> distinct_cells_;
  std::vector<int> distances_;
};

}  // namespace saccade::detail
