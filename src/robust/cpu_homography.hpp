// The robust fit on one CPU thread, with its workspace.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "robust/cpu_scoring.hpp"

namespace saccade::detail {

class CpuHomography {
 public:
  /// Searches until it is sure or out of iterations. `distances` is read if the request has them.
  FitReport fit(const FitParams& request, std::span<const PointPair> matches,
                std::span<const float> distances);

 private:
  [[nodiscard]] int pool_count() const { return static_cast<int>(pool_.size()); }
  void fill_pool(std::span<const PointPair> matches, std::span<const float> distances);
  void draw_swaps();
  /// The best of the samples from `first` to `end`, if its merit is above `bar`.
  Candidate search(int first, int end, float bar);
  void rate_median(Candidate& sample, float bar);
  /// The optimised sample, or the rival if that is better.
  [[nodiscard]] Candidate optimise(const Candidate& sample, const Candidate& rival);
  [[nodiscard]] int judge(const Refinement& state);

  FitParams request_{};
  std::vector<std::pair<float, int>> order_;
  std::vector<PointPair> pool_;
  PairBlocks blocks_;   ///< The pool, shuffled.
  PairBlocks ordered_;  ///< The pool as it is.
  std::vector<PointPair> swapped_pairs_;
  PairBlocks swaps_;
  std::vector<float> swap_gaps_;
  std::vector<float> errors_;
  std::vector<int> inliers_;
};

}  // namespace saccade::detail
