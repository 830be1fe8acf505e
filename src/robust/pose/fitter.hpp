// LO-RANSAC of one pose problem, on any device. A GPU solves and scores the samples; the rest takes
// a few passes over the matches, and is the host's.
#pragma once

#include <optional>
#include <vector>

#include "robust/pose/gpu_search.hpp"
#include "robust/pose/validation.hpp"

namespace saccade::detail {

struct FittedPose {
  FitStatus status = FitStatus::no_model;
  FitReason reason = FitReason::too_few_matches;
  /// For a pure rotation, it is that rotation.
  PoseModel model{};
  /// The squared error of each of the task's matches, if there is a model or a rotation.
  std::vector<float> errors;
  /// What an inlier's error stays under, in pixels.
  float threshold = 0;
  int iterations = 0;
};

class PoseFitter {
 public:
  explicit PoseFitter(const Device& device);

  FittedPose fit(const PoseTask& whole, int max_iterations);

 private:
  template <class Model>
  friend int lo_ransac(Model& model, const Rounds& rounds, InterruptWatch* watch);

  struct Scored {
    PoseModel model{};
    float score = 0;
    int inliers = 0;
  };

  std::span<const ScoredPose> draw(int first, int end, float score_to_beat);
  void optimize_locally(const ScoredPose& hypothesis);
  [[nodiscard]] bool is_confident(int samples_drawn) const;
  [[nodiscard]] float expected_good_samples(int samples_drawn, int inliers) const;

  Scored optimized(PoseModel model);
  /// Leaves the matches within that many thresholds in `near_`, and returns their task.
  PoseTask gather(const PoseTask& task, const PoseModel& model, float thresholds);
  PoseModel polished(const PoseTask& task, PoseModel model);
  void search_off_plane(const RayMap& plane, const std::vector<float>& parallax);
  /// Whether the best model, whose errors are in `errors_`, has real inliers off a plane.
  [[nodiscard]] bool has_relief(const std::vector<float>& parallax) const;
  /// Returns whether a rotation or a plane explains the matches as well, and says so in `fitted`.
  bool explain_without_parallax(const PoseTask& whole, FittedPose& fitted);
  /// Returns whether a flat target's mirrored pose fits alike. If it fits better, it is taken.
  bool has_rival_pose(const PoseTask& whole, PoseModel& model);

  std::optional<GpuPoseSearch> gpu_;
  PoseTask task_;  ///< It has the subset of the matches.
  ScoredPose drawn_{};
  Scored best_;
  std::vector<float> errors_;
  MatchTable near_;
  CpuHomography plane_fitter_;
};

}  // namespace saccade::detail
