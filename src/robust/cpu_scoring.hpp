// The robust fit's passes over the matches on the CPU, a vector of matches at a time.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "robust/kernels/refinement.h"

namespace saccade::detail {

/// Matches in blocks, each coordinate apart, and padded with NaN.
class PairBlocks {
 public:
  static constexpr int kLength = 64;
  struct alignas(64) Block {
    std::array<float, kLength> x1, y1, x2, y2;
  };

  /// Takes every step-th match, going round; `step` and their number have no common factor.
  void assign(std::span<const PointPair> matches, std::size_t step);

  [[nodiscard]] std::span<const Block> blocks() const { return blocks_; }

 private:
  std::vector<Block> blocks_;
};

using FitSums = std::array<float, kFitSumCount>;

/// The number of inliers or, if graded, their closeness. Gives up and returns 0 as soon as the
/// blocks so far, taken as a random selection, make `bar` unlikely.
float score_map(const PlaneMap& map, const PairBlocks& pairs, float radius, bool is_graded,
                float bar);

/// Each squared, or infinite where there is none, as for the padding.
void find_errors(const PlaneMap& map, const PairBlocks& pairs, std::vector<float>& errors);

FitSums sum_blocks(const Refinement& state, const PairBlocks& pairs);

}  // namespace saccade::detail
