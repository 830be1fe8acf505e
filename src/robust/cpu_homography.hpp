// LO-RANSAC of planar maps on one CPU thread, with its workspace.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "robust/cpu_scoring.hpp"
#include "robust/lo_ransac.hpp"

namespace saccade::detail {

class CpuHomography {
 public:
  /// Searches until the stopping rule is met or the iterations run out. `distances` is read only if
  /// `params.has_distances` is set. If the watch is interrupted, the report means nothing.
  FitReport fit(const FitParams& params, std::span<const PointPair> matches,
                std::span<const float> distances, InterruptWatch* watch = nullptr);

 private:
  template <class Model>
  friend int lo_ransac(Model& model, const Rounds& rounds, InterruptWatch* watch);

  [[nodiscard]] int subset_count() const { return static_cast<int>(subset_.size()); }
  void select_subset(std::span<const PointPair> matches, std::span<const float> distances);
  [[nodiscard]] FitReport report_after(int samples_drawn) const;
  [[nodiscard]] bool is_confident(int samples_drawn) const;
  std::array<Hypothesis, 1> draw(int first, int end, float score_to_beat);
  void score_lmeds(Hypothesis& sample, float score_to_beat);
  /// Also validates the result, and keeps it if it is the best so far.
  void optimize_locally(const Hypothesis& sample);
  [[nodiscard]] int validate_model(const IrlsState& state);

  FitParams params_{};
  Hypothesis best_{};
  std::vector<std::pair<float, int>> order_;
  std::vector<PointPair> subset_;
  PairBlocks blocks_;   ///< The subset, shuffled so that scoring can bail out early.
  PairBlocks ordered_;  ///< The subset in its own order.
  std::vector<float> errors_;
  std::vector<int> inliers_;
};

}  // namespace saccade::detail
