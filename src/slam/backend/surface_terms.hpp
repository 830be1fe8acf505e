// A bundle adjustment's dense terms: the distances between the surfaces of keyframes that overlap.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "slam/backend/reduced_system.hpp"
#include "slam/map/keyframe_graph.hpp"

namespace saccade::detail {

/// For each iteration, call linearize() and then add_to().
class SurfaceTerms {
 public:
  /// `links` are the pairs of keyframes that overlap; their measurements are not used. `graph`
  /// must outlast this.
  SurfaceTerms(const KeyframeGraph& graph, std::span<const PoseEdge> links);

  void linearize(std::span<const Pose> poses, const Calibration& calibration, ThreadPool& threads);
  /// A link counts if `counts` accepts both of its keyframes.
  void add_to(ReducedSystem& system, const std::function<bool(int keyframe)>& counts) const;

 private:
  /// A link's unknowns are the second keyframe's motion relative to the first, and the calibration.
  static constexpr int kUnknowns = 6 + kCalibrationUnknowns;
  /// It is [J r]' W [J r], so its last column is the gradient.
  using Equations = Eigen::Matrix<double, kUnknowns + 1, kUnknowns + 1>;

  [[nodiscard]] Equations equations_of(const CoarseView& first, const CoarseView& second,
                                       const Pose& first_from_second) const;

  const KeyframeGraph& graph_;
  std::vector<PoseEdge> links_;               // They have the last linearization's poses.
  std::vector<DepthBias::Terms> bias_terms_;  // They are each coarse pixel's.
  std::vector<Equations> equations_;
};

}  // namespace saccade::detail
