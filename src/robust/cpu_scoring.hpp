// The RANSAC estimator's passes over the matches on the CPU, a SIMD vector of matches at a time.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "robust/kernels/validation.h"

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

/// The most samples that draw_unfolded_samples takes at a time.
inline constexpr int kSampleRun = 128;

/// Draws samples `first` to `end`, and keeps in order those that solve_sample may accept. Most
/// random samples of a homography would fold the plane, and that test is cheap without a branch.
std::span<const Sample> draw_unfolded_samples(const FitParams& params,
                                              std::span<const PointPair> subset, int first, int end,
                                              std::array<Sample, kSampleRun>& room);

/// The sum of packed_hits over the null pairs.
int count_chance_hits(const PlanarTransform& map, std::span<const PointPair> subset, float radius);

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
