// The RANSAC estimator's passes over the matches on the CPU, a SIMD vector of matches at a time.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "robust/kernels/refinement.h"

namespace saccade::detail {

/// Matches in blocks, each a structure of arrays. The last block is padded with NaN.
class PairBlocks {
 public:
  static constexpr int kLength = 64;
  struct alignas(64) Block {
    std::array<float, kLength> x1, y1, x2, y2;
  };

  /// Takes every step-th match, wrapping round. `step` must be coprime with their number.
  void assign(std::span<const PointPair> matches, std::size_t step);

  [[nodiscard]] std::span<const Block> blocks() const { return blocks_; }

 private:
  std::vector<Block> blocks_;
};

using FitSums = std::array<float, kFitSumCount>;

/// Returns the MSAC score or the inlier count. It bails out and returns 0 as soon as the blocks so
/// far, taken as a random sample, make `score_to_beat` unlikely.
float score_map(const PlanarTransform& map, const PairBlocks& pairs, float radius, bool is_msac,
                float score_to_beat);

/// Gives each pair's squared transfer error, or infinity where that is not finite, as for the
/// padding.
void find_squared_errors(const PlanarTransform& map, const PairBlocks& pairs,
                         std::vector<float>& errors);

/// Accumulates the normal equations of one IRLS pass.
FitSums sum_blocks(const IrlsState& state, const PairBlocks& pairs);

}  // namespace saccade::detail
